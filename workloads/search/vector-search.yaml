# A search by meaning finds the nearest Memory of this Scope, down to a cosine of 0.3, and only in its current wording.
# To the scripted embeddings, "automobile" has the cosine 1/√n with a text of n words of which one is "car".
schema: powercontext.session-replay/v1
id: vector-search
categories: [acceptance, search]
server: {embeddings: scripted}
sessions:
  - id: nearest-first-down-to-the-floor
    before:
      - scope: other
      - {remember: Car., in: other}
      - remember: &eleven Car w2 w3 w4 w5 w6 w7 w8 w9 w10 w11.
      - remember: Car w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12.
      - remember: &two Red car.
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: decision, text: &three Lease green car.}
        as: lease
      - call: &search POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: automobile, mode: vector}
        expect:
          mode: vector
          hits:
            - {memory: {text: *two}, matched_by: [vector], score: {$between: [0.01639, 0.0164]}}
            - {memory: $lease.records.0}
            - {memory: {text: *eleven}}
      - call: *search
        body: {scope_id: $scope, query: automobile}
        expect: {mode: text, hits: []}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: automobile, limit: 1}
        expect: {mode: hybrid, hits: [{memory: {text: *two}, matched_by: [vector]}]}
      - call: &general POST /v1/scopes/$scope/artifacts/atomic-memory/search
        body: {query: automobile, mode: vector}
        expect: {results: {$length: 3}}
      - call: *general
        body: {query: automobile, mode: vector, admission: {min_semantic_similarity: 0.6}, include_scores: true}
        expect:
          results:
            - content: {text: *two}
              scores:
                retrieval: 1
                channels: {vector: {raw: {$between: [0.76, 0.77]}, metric: l2_distance, higher_is_better: false}}
      - {call: *general, body: {query: car, mode: vector, admission: {lexical_coverage: 0.5}}, status: 422}
    query: automobile
    expected_context: [Red car, Lease green car]
    forbidden_context: [w12]
  - id: filters-come-before-the-limit
    before:
      - {search: automobile, mode: vector, kind: decision, limit: 1, hits: [green car]}
      - {tag: green car, tags: [fleet]}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: automobile, mode: vector, tag_filter: {tags: [fleet]}, limit: 1}
        expect: {hits: [{memory: {text: *three}}]}
  - id: a-tie-at-the-limit
    before:
      - {remember: Doctor., in: other}
      - remember: Doctor visit.
      - remember: Doctor room {n}.
        repeat: 3
      - call: *search
        body: {scope_id: $scope, query: physician, mode: vector, limit: 2}
        expect: {hits: [{memory: {text: Doctor visit.}}, {memory: {text: {$holds: [Doctor room]}}}]}
  - id: revised
    before:
      - revise: {old: green car, new: green sofa}
      - {search: automobile, mode: vector, hits: [Red car, w11]}
      - {search: couch, mode: vector, hits: [green sofa]}
  - id: forgotten
    before:
      - forget: green sofa
      - {search: couch, mode: vector, hits: []}
  - id: restored-to-its-first-wording
    before:
      - {restore: green sofa, revision: 1}
      - {search: couch, mode: vector, hits: []}
      - {search: automobile, mode: vector, hits: [Red car, green car, w11]}
  - id: merged
    before:
      - {merge: [Red car, green car], into: Both vans were bought.}
      - {search: automobile, mode: vector, hits: [w11]}
      - {search: purchase, mode: vector, hits: [vans]}
