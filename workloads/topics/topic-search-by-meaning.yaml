# A Topic is found by the meaning of its heading or its detail, down to the floor, and no longer by what it used to say.
schema: powercontext.session-replay/v1
id: topic-search-by-meaning
categories: [acceptance, topics]
server: {embeddings: scripted}
sessions:
  - id: search
    before:
      - scope: other
      - call: POST /v1/scopes/$other/artifacts
        body: {family: topic-memory, content: {title: Car, summary: Decoy, detail: Doctor}}
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: topic-memory, content: {title: Car, summary: Parked outside., detail: The doctor drives.}}
        as: car
      # With 11 meanings a text is just above the floor of 0.3, and with 12 just below.
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: topic-memory
          content: {title: Above, summary: Notes., detail: car w1 w2 w3 w4 w5 w6 w7 w8 w9 w10}
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: topic-memory
          content: {title: Below, summary: Notes., detail: car w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11}
      - &search
        call: POST /v1/topic-memory/search
        body: {scope_id: $scope, query: automobile}
        expect:
          mode: hybrid
          hits: {$any_order: [{title: Car, matched_by: [topic_vector]}, {title: Above, matched_by: [detail_vector]}]}
      - <<: *search
        body: {scope_id: $scope, query: physician}
        expect: {hits: [{title: Car, snippet: The doctor drives., matched_by: [detail_vector]}]}
      - call: POST /v1/scopes/$scope/artifacts/topic-memory/search
        body: {query: car, mode: vector}
        expect: {results: {$length: 2}}
    query: physician
    expected_context: [The doctor drives.]
    forbidden_context: [Decoy]
  - id: revise
    before:
      - call: PUT /v1/scopes/$scope/artifacts/topic-memory/$car.artifact_id
        headers: {If-Match: $car.etag}
        body: {content: {title: Sofa, summary: Kept indoors., detail: The cat naps.}}
      - {<<: *search, expect: {hits: [{title: Above}]}}
      - {<<: *search, body: {scope_id: $scope, query: physician}, expect: {hits: []}}
      - <<: *search
        body: {scope_id: $scope, query: couch kitten}
        expect: {hits: [{artifact: {revision: 2}, matched_by: [topic_vector, detail_vector]}]}
