# A Topic is found by its heading and by any part of its detail, in its own Scope, and only as it now stands.
schema: powercontext.session-replay/v1
id: topic-search
categories: [acceptance, topics]
sessions:
  - id: store
    before:
      - scope: other
      - call: POST /v1/scopes/$other/artifacts
        body: {family: topic-memory, content: {title: Orchard, summary: A decoy about pears., detail: Pears and ladders.}}
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: topic-memory
          content: &orchard {title: Orchard, summary: Pears ripen late., detail: The pears need ladders.}
        as: orchard
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: topic-memory, content: {title: Pantry, summary: Jars are stacked., detail: One jar holds pears.}}
        as: pantry
  - id: search
    before:
      - &search
        call: POST /v1/topic-memory/search
        body: {scope_id: $scope, query: orchard}
        expect:
          mode: fts
          hits:
            - artifact: &first {family: topic-memory, artifact_id: $orchard.artifact_id, revision: 1}
              title: Orchard
              summary: Pears ripen late.
              snippet: null
              matched_by: [topic_fts]
      - <<: *search
        body: {scope_id: $scope, query: ladders}
        expect: {hits: [{artifact: *first, snippet: The pears need ladders., matched_by: [detail_fts]}]}
      - <<: *search
        body: {scope_id: $scope, query: pears}
        expect: {hits: [{title: Orchard, matched_by: [topic_fts, detail_fts]}, {title: Pantry}]}
      - {<<: *search, body: {scope_id: $scope, query: pears, limit: 1}, expect: {hits: [{title: Orchard}]}}
      - {<<: *search, body: {scope_id: $scope, query: ladders zebra yak}, expect: {hits: []}}
      - {<<: *search, body: {scope_id: $scope, query: ripen late zebra}, expect: {hits: [{title: Orchard}]}}
      - call: POST /v1/scopes/$scope/artifacts/topic-memory/search
        body: {query: pears}
        expect: {results: [{artifact_id: $orchard.artifact_id, content: *orchard}, {artifact_id: $pantry.artifact_id}]}
      - call: POST /v1/scopes/$scope/artifacts/topic-memory/search
        body: {query: pears, min_score: 0.9, include_scores: true}
        expect: {results: [{artifact_id: $orchard.artifact_id, scores: {retrieval: {$between: [0.9, 1]}}}]}
      - call: POST /v1/scopes/$scope/artifacts/topic-memory/search
        body: {query: ladders zebra yak, admission: {lexical_coverage: 0.25, lexical_min_matched_terms: 1}}
        expect: {results: [{artifact_id: $orchard.artifact_id}]}
      - call: POST /v1/scopes/$scope/artifacts/topic-memory/search
        body: {query: pears, fusion: {method: rrf, params: {weights: {topic_fts: 1, detail_fts: 0}}}}
        expect: {results: [{artifact_id: $orchard.artifact_id}]}
      - {call: POST /v1/topic-memory/get, body: {scope_id: $other, artifact: *first}, status: 404}
    query: pears
    expected_context: [Pears ripen late., The pears need ladders., One jar holds pears.]
    forbidden_context: [decoy]
  - id: revise
    before:
      - &replace
        call: PUT /v1/scopes/$scope/artifacts/topic-memory/$orchard.artifact_id
        headers: {If-Match: $orchard.etag}
        body: {content: {title: Orchard, summary: Plums fall early., detail: The plums need nets.}}
      - {<<: *replace, body: {content: *orchard}, status: 412}
      - {<<: *search, body: {scope_id: $scope, query: ripen ladders}, expect: {hits: []}}
      - {<<: *search, body: {scope_id: $scope, query: nets}, expect: {hits: [{artifact: {revision: 2}}]}}
      - {<<: *search, body: {scope_id: $scope, query: jar}, expect: {hits: [{title: Pantry}]}}
      - {call: POST /v1/topic-memory/get, body: {scope_id: $scope, artifact: *first}, expect: *orchard}
    query: orchard
    expected_context: [Plums fall early.]
    forbidden_context: [ripen]
  - id: long-detail
    before:
      # A detail is indexed in pieces of up to 1,800 characters. Its second paragraph has no full stop, and "juniper"
      # lies across that paragraph's first cut. The third is cut between sentences, and the last is a short tail.
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: topic-memory
          content:
            title: Hedges
            summary: A long survey.
            detail: "Hawthorn comes first.\n\n{ab *599}juniper grows here {ab *700}holly\n\n{It is so. *200}Privet is rare. {It is so. *90}\n\n- Yew comes last."
      - {<<: *search, body: {scope_id: $scope, query: hawthorn}, expect: {hits: [{snippet: Hawthorn comes first.}]}}
      - <<: *search
        body: {scope_id: $scope, query: juniper}
        expect: {hits: [{snippet: {$holds: [juniper grows here], $length: 480}}]}
      - {<<: *search, body: {scope_id: $scope, query: holly}, expect: {hits: [{snippet: {$holds: [holly]}}]}}
      - {<<: *search, body: {scope_id: $scope, query: privet}, expect: {hits: [{snippet: {$holds: [Privet is rare.]}}]}}
      - {<<: *search, body: {scope_id: $scope, query: ab}, expect: {hits: [{title: Hedges}]}}
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: topic-memory
          content: {title: Ponds, summary: Another survey., detail: "Newts. {It is so. *130}\n\nHerons visit."}
      # A short last paragraph joins the piece before it, and both stay searchable.
      - {<<: *search, body: {scope_id: $scope, query: newts}, expect: {hits: [{snippet: {$holds: [Newts.]}}]}}
      - {<<: *search, body: {scope_id: $scope, query: herons}, expect: {hits: [{snippet: {$holds: [Herons visit.]}}]}}
    query: yew
    expected_context: [Yew comes last.]
  - id: long-question
    before:
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: topic-memory
          content: {title: Codes, summary: Sixteen of them., detail: w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14 w15 w16}
    # Only a question's first 64 words are searched for, and a Topic must hold a quarter of those.
    query: >-
      w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14 w15 w16 w17 w18 w19 w20 w21 w22 w23 w24 w25 w26 w27 w28 w29
      w30 w31 w32 w33 w34 w35 w36 w37 w38 w39 w40 w41 w42 w43 w44 w45 w46 w47 w48 w49 w50 w51 w52 w53 w54 w55 w56
      w57 w58 w59 w60 w61 w62 w63 w64 w65
    expected_context: [Sixteen of them.]
  - id: after-a-restart
    before:
      - restart: clean
      - {<<: *search, body: {scope_id: $scope, query: ripen ladders}, expect: {hits: []}}
    query: nets
    expected_context: [Plums fall early., The plums need nets.]
