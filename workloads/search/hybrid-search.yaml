# A hybrid search adds up weight / (60 + rank) over the ranking by words and the ranking by meaning.
schema: powercontext.session-replay/v1
id: hybrid-search
categories: [acceptance, search]
server:
  embeddings: scripted
  settings: {RUNTIME_RECALL_FTS_WEIGHT: 1, RUNTIME_RECALL_VECTOR_WEIGHT: 3}  # which become 0.5 and 1.5
sessions:
  - id: the-servers-weights
    before:
      - remember: &both Lawyer sues lawyer.  # first by words, second by meaning
      - remember: &meaning Attorney.  # first by meaning
      - remember: &words Lawyer w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14.  # second by words
      - call: &search POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: lawyer, mode: hybrid}
        expect:
          mode: hybrid
          hits:
            - {memory: {text: *both}, matched_by: [text, vector], score: {$between: [0.03238, 0.0324]}}
            - {memory: {text: *meaning}, matched_by: [vector], score: {$between: [0.02458, 0.0246]}}
            - {memory: {text: *words}, matched_by: [text], score: {$between: [0.00806, 0.00807]}}
      - call: *search
        body: {scope_id: $scope, query: lawyer, mode: hybrid, limit: 1}  # each ranking is cut first
        expect: {hits: [{memory: {text: *meaning}}]}
      - call: *search
        body: {scope_id: $scope, query: lawyer}  # one ranking alone has no weight
        expect: {hits: [{memory: {text: *both}, score: {$between: [0.01639, 0.0164]}}, {memory: {text: *words}}]}
      - call: &general POST /v1/scopes/$scope/artifacts/atomic-memory/search
        body: {query: lawyer, mode: hybrid, include_scores: true}
        expect:
          results:  # as a share of the best possible score
            - content: {text: *both}
              scores: {retrieval: {$between: [0.987, 0.989]}, channels: {text: {}, vector: {}}}
            - {content: {text: *meaning}, scores: {retrieval: {$between: [0.749, 0.751]}}}
            - {content: {text: *words}, scores: {retrieval: {$between: [0.245, 0.247]}}}
  - id: the-callers-weights
    before:
      - call: *general
        body: {query: lawyer, mode: hybrid, fusion: {method: rrf, params: {weights: {text: 2}}}}
        expect: {results: [{content: {text: *both}}, {content: {text: *words}}, {content: {text: *meaning}}]}
      - call: *general
        body: {query: lawyer, mode: hybrid, fusion: {method: rrf, params: {weights: {text: 0}}}}
        expect: {results: [{content: {text: *meaning}}, {content: {text: *both}}]}
      - call: *general
        body: {query: lawyer, mode: hybrid, min_score: 0.4, fusion: {method: rrf, params: {rank_constant: 1}}}
        expect: {results: [{content: {text: *both}}, {content: {text: *meaning}}]}  # 5/6 and 1/2, without 1/3
      - call: *general
        body: {query: volcano, mode: hybrid}
        expect: {results: []}
  - id: refused
    before:
      - {call: *general, body: {query: lawyer, fusion: {method: vote}}, status: 422}
      - {call: *general, body: {query: lawyer, fusion: {method: rrf, params: {rank_constant: 0}}}, status: 422}
      - {call: *general, body: {query: lawyer, fusion: {method: rrf, params: {weights: {text: 0}}}}, status: 422}
      - {call: *general, body: {query: lawyer, fusion: {method: rrf, params: {weights: {vector: 1}}}}, status: 422}
evaluation:
  probes:
    - {id: context-uses-both-rankings, query: lawyer, expected_first: sues, expected_context: [Attorney, w14]}
