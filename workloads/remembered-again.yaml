# Forgetting a fact does not bar it: told again in the same words, it comes back.
schema: powercontext.session-replay/v1
id: remembered-again
sessions:
  - id: forget
    before:
      - remember: The choir rehearses in the chapel.
      - forget: chapel
    query: The choir rehearses in the chapel.
    forbidden_context: [chapel]
  - id: tell-again
    before:
      - remember: The choir rehearses in the chapel.
    expected_memory: [chapel]
evaluation:
  probes:
    - id: place
      query: Where is it that the choir rehearses?
      expected_context: [chapel]
