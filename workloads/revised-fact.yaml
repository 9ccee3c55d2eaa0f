# A decision is revised twice: neither old value may return, and the fact beside it must not change.
schema: powercontext.session-replay/v1
id: revised-fact
sessions:
  - id: tell
    before:
      - remember: The billing cluster runs five nodes.
    input: ",powercontext.remember kind=decision text='The billing cluster is hosted in Dublin.'"
  - id: ask-before
    query: &ask Where is the billing cluster hosted?
    expected_context: [Dublin]
  - id: ask-after
    before:
      - revise: {old: Dublin, new: Frankfurt}
      - revise: {old: Frankfurt, new: Zürich}
    query: *ask
    expected_memory: [Zürich, five nodes]
    forbidden_memory: &old [Dublin, Frankfurt]
    expected_context: [Zürich]
    forbidden_context: *old
  - id: search
    before:
      - remember: The billing team meets on Thursdays.
    input: ",powercontext.search query='billing cluster hosted'"
    expected_output: [is hosted in]
    forbidden_output: *old
evaluation:
  probes:
    - id: by-the-new-value
      query: Zürich
      expected_context: [billing cluster]
    - id: by-the-old-values
      query: Dublin or Frankfurt
      forbidden_context: *old
