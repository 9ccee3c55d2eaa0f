# Facts that differ in one digit, sign, word or word order are different facts. None may replace another.
schema: powercontext.session-replay/v1
id: near-duplicates
sessions:
  - id: ask
    before:
      - remember: According to the maintenance handbook, the freezer in the north laboratory is kept at -18 degrees.
      - remember: According to the maintenance handbook, the freezer in the north laboratory is kept at -80 degrees.
      - remember: According to the maintenance handbook, the freezer in the north laboratory is kept at 18 degrees.
      - remember: The indexer calls the crawler.
      - remember: The crawler calls the indexer.
      - remember: The crawler never calls the indexer.
      - remember: The volume is mounted at /srv/Data.
      - remember: The volume is mounted at /srv/data.
    query: How cold is the laboratory freezer?
    expected_context: [at -18 degrees, at -80 degrees, at 18 degrees]
evaluation:
  probes:
    - id: word-order
      query: crawler and indexer
      expected_context: [indexer calls the crawler, crawler calls the indexer, crawler never calls]
