# With the reranker on, searches and contexts hold what it chose, in its order, from more candidates than the limit.
# The scripted reranker puts longer texts first, and drops those that say "irrelevant".
schema: powercontext.session-replay/v1
id: reranked-recall
categories: [acceptance, search]
server:
  settings: {RUNTIME_MEMORY_RERANK_ENABLED: true}
sessions:
  - id: search
    before:
      - remember: &short Tram depot.
      - remember: &long The tram passes the museum, the river and the old market.
      - remember: Tram gossip is irrelevant.
      - call: POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: tram depot}
        expect: {hits: [{memory: {text: *long}}, {memory: {text: *short}}]}
      - call: POST /v1/scopes/$scope/artifacts/atomic-memory/search
        body: {query: tram depot, limit: 1}
        expect: {results: [{content: {text: *long}}]}
evaluation:
  probes:
    - id: context
      query: tram depot
      expected_first: old market
      expected_context: [*short]
      forbidden_context: [gossip]
