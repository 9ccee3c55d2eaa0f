# Each of the three searches puts the best match first, and filters by kind and tag before it cuts to the limit.
schema: powercontext.session-replay/v1
id: search-order-and-filters
categories: [acceptance, search]
sessions:
  - id: best-first
    before:
      # Of equal length, so that only the matching words decide.
      - call: &remember POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: Harbour crane cable rusted.}
        as: rank-2
      - call: *remember
        body: {scope_id: $scope, kind: fact, text: Harbour crane cable snapped.}
        as: rank-1
      - call: *remember
        body: {scope_id: $scope, kind: Fact, text: Harbour crane paint peeled.}
        as: rank-3
      - remember: Orchard ladder {n} wobbles.
        repeat: 4
      - call: &search POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: &query harbour crane cable snapped}
        expect: &ranking
          mode: text
          hits:  # scored 1 / (60 + rank)
            - {memory: $rank-1.records.0, matched_by: [text], score: {$between: [0.01639, 0.0164]}}
            - {memory: $rank-2.records.0, matched_by: [text], score: {$between: [0.01612, 0.01613]}}
            - {memory: $rank-3.records.0, matched_by: [text], score: {$between: [0.01587, 0.01588]}}
      - call: &plugins-search POST /v1/memory/search
        body: {scope_id: $scope, query: *query, mode: fts}
        expect: *ranking
      - call: &general POST /v1/scopes/$scope/artifacts/atomic-memory/search
        body: {query: *query, include_scores: true}
        expect:
          results:
            - family: atomic-memory
              artifact_id: $rank-1.records.0.artifact.artifact_id
              revision: 1
              content: {kind: fact, text: Harbour crane cable snapped.}
              lineage: {sources: {$length: 1}}
              scores: {retrieval: 1, channels: {text: {}}}
            - {content: &second {text: Harbour crane cable rusted.}, scores: {retrieval: {$between: [0.983, 0.984]}}}
            - {content: &third {text: Harbour crane paint peeled.}, scores: {retrieval: {$between: [0.968, 0.969]}}}
      - call: *search
        body: {scope_id: $scope, query: *query, limit: 1}
        expect: {hits: [{memory: $rank-1.records.0}]}
      - call: *general
        body: {query: *query, min_score: 1}
        expect: {results: [{content: {text: Harbour crane cable snapped.}, $not: {scores: {}}}]}
  - id: by-kind
    before:
      - call: *search
        body: {scope_id: $scope, query: *query, kind: Fact, limit: 1}
        expect: {hits: [{memory: *third}]}
      - call: *general
        body: {query: *query, filters: {kind: Fact}, limit: 1}
        expect: {results: [{content: *third}]}
  - id: by-tag
    before:
      - {tag: rusted, tags: [Quay]}
      - {tag: peeled, tags: [quay, décor]}
      - call: *plugins-search
        body: {scope_id: $scope, query: *query, mode: fts, limit: 1, tag_filter: {tags: [QUAY, décor]}}
        expect: {hits: [{memory: *third}]}
      - call: *general
        body: {query: *query, limit: 1, filters: {tags: [quay, décor]}}
        expect: {results: [{content: *third}]}
      - call: *general
        body: {query: *query, filters: {tags: [quay, décor], tag_match: any}}
        expect: {results: [{content: *second}, {content: *third}]}
      - call: *general
        body: {query: *query, filters: {tags: [quay], kind: fact}}
        expect: {results: [{content: *second}]}
  - id: a-bad-filter-is-refused-and-never-ignored
    before:
      - {call: *search, body: {scope_id: $scope, query: crane, tag_match: any}, status: 422}
      - {call: *general, body: {query: crane, filters: {tag_match: any}}, status: 422}
      - {call: *general, body: {query: crane, filters: {tags: []}}, status: 422}
      - {call: *general, body: {query: crane, filters: {kind: " "}}, status: 422}
      - {call: *general, body: {query: crane, filters: {kind: null}}, status: 422}
      - {call: *general, body: {query: crane, filters: {colour: red}}, status: 422}
      - {call: POST /v1/scopes/$scope/artifacts/handoff/search, body: {query: crane}, status: 422}
      - {call: POST /v1/scopes/$scope/artifacts/rumour/search, body: {query: crane}, status: [404, 422]}
