# A Memory is found when it holds enough of a query's distinct words: one of two, else two, or a quarter if that is more.
schema: powercontext.session-replay/v1
id: search-admission
categories: [acceptance, search]
sessions:
  - id: short-queries
    before:
      - remember: The kiln fires porcelain overnight.
      - {search: kiln yak, hits: [kiln]}
      - {search: kiln yak emu, hits: []}
      - {search: kiln porcelain yak, hits: [kiln]}
  - id: a-quarter-of-long-queries
    before:
      - {search: kiln porcelain w3 w4 w5 w6 w7 w8, hits: [kiln]}
      - {search: &two-of-nine kiln porcelain w3 w4 w5 w6 w7 w8 w9, hits: []}
      - {search: kiln porcelain overnight w4 w5 w6 w7 w8 w9 w10 w11 w12, hits: [kiln]}
  - id: what-counts-as-a-word
    before:
      - {search: 'Is the kiln with a yak or a YAK or a yak?', hits: [kiln]}
      - {search: kiln kiln yak emu, hits: []}
      - {search: kiln fire night, hits: []}  # the last two are only parts of its words
  - id: a-caller-moves-the-bar
    before:
      - call: &general POST /v1/scopes/$scope/artifacts/atomic-memory/search
        body: {query: kiln yak emu}
        expect: &no-results {results: []}
      - call: *general
        body: {query: *two-of-nine}
        expect: *no-results
      - call: *general
        body: {query: kiln yak emu, admission: {lexical_min_matched_terms: 1}}
        expect: &one-result {results: [{content: {text: The kiln fires porcelain overnight.}}]}
      - call: *general
        body: {query: *two-of-nine, admission: {lexical_coverage: 0}}
        expect: *one-result
      - call: *general
        body: {query: kiln porcelain yak, admission: {lexical_coverage: 1}}
        expect: *no-results
      - {call: *general, body: {query: kiln, admission: {lexical_min_matched_terms: 0}}, status: 422}
      - {call: *general, body: {query: kiln, admission: {lexical_coverage: 1.1}}, status: 422}
      - {call: *general, body: {query: kiln, admission: {lexical_coverage: null}}, status: 422}
      - {call: *general, body: {query: kiln, admission: {min_semantic_similarity: 0.5}}, status: 422}
  - id: the-longest-query
    before:
      - call: &search POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: "{?*8188}kiln"}
        expect: {hits: {$length: 1}}
      - {call: *search, body: {scope_id: $scope, query: "{?*8189}kiln"}, status: 422}
      - {call: *general, body: {query: "{?*8188}kiln"}, expect: *one-result}
      - {call: *general, body: {query: "{?*8189}kiln"}, status: 422}
      - {call: *general, body: {query: " "}, status: 422}
      - {call: POST /v1/context/prepare, body: {scope_id: $scope, query: "{?*8188}kiln"}, holds: [porcelain]}
      - {call: POST /v1/context/prepare, body: {scope_id: $scope, query: "{?*8189}kiln"}, status: 422}
      - {call: POST /v1/context/prepare, body: {scope_id: $scope, query: " "}, status: 422}
