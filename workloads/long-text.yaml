# The fact is at the very end of a long text. A context item holds 2,000 bytes, and a Memory 8,192.
schema: powercontext.session-replay/v1
id: long-text
sessions:
  - id: ask
    before:
      - remember: The spare lighthouse key hangs behind the barometer.
        padded_to: 2000
      - remember: The harbour dredger is named Petronella.
        padded_to: 8192
      # Together, more than a context may hold.
      - remember: Storm report {n} was filed.
        repeat: 5
        padded_to: 2000
    query: Where is the spare lighthouse key?
    expected_context: [behind the barometer]
  - id: search
    input: ",powercontext.search query='harbour dredger'"
    expected_output: [Petronella]
    expected_memory: [Petronella]
evaluation:
  probes:
    - id: found-by-its-end
      query: harbour dredger
    - id: more-than-fits
      query: storm report
    - id: long-question # few distinct words, since PowerContext wants a quarter of them to match
      query: >-
        Where, oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where,
        oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where,
        oh where, oh where, oh where, oh where, oh where, oh where, oh where, oh where is the spare lighthouse key?
      expected_context: [behind the barometer]
