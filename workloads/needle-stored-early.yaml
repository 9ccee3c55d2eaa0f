# The first fact stored must outrank twenty-four later ones that share most of its words.
schema: powercontext.session-replay/v1
id: needle-stored-early
sessions:
  - id: tell
    before:
      - remember: The greenhouse humidity sensor reports to the Juniper gateway.
  - id: ask
    before:
      - remember: The greenhouse sensor on bench {n} reports to nobody yet.
        repeat: 24
    input: ",powercontext.context query='Where does the greenhouse humidity sensor send its reports?'"
    expected_context: [Juniper gateway]
    expected_output: [Juniper gateway]
  - id: search
    input: ",powercontext.search query='greenhouse humidity sensor' limit=1"
    expected_output: [Juniper gateway]
    forbidden_output: [nobody yet]
evaluation:
  probes:
    - id: best-first
      query: greenhouse humidity sensor
      expected_first: Juniper gateway
    - id: other-letter-case
      query: GREENHOUSE HUMIDITY SENSOR
      expected_first: Juniper gateway
