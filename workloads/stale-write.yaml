# A client that missed a revision writes the old text back, and PowerContext must decline.
schema: powercontext.session-replay/v1
id: stale-write
sessions:
  - id: ask
    before:
      - remember: The support hotline closes at five.
      - revise: {old: five, new: seven}
      - stale_write: support hotline
    input: ",powercontext.context query='When does the support hotline close?'"
    expected_context: [seven]
    forbidden_context: [five]
    forbidden_memory: [five]
