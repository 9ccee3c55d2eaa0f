# A fact that was told twice is gone once its copies are forgotten, and the fact beside it stays.
schema: powercontext.session-replay/v1
id: told-twice-then-forgotten
categories: [acceptance, memory]
sessions:
  - id: tell-and-forget
    before:
      - remember: The bicycle store is behind the canteen.
      - remember: The bicycle store opens with code 4417.
      - remember: The bicycle store opens with code 4417.
      - forget: code 4417
    forbidden_memory: ["4417"]
evaluation:
  probes:
    - {id: store, query: bicycle store, expected_context: [canteen], forbidden_context: ["4417"]}
