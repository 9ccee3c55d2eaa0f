# Tags are replaced as a set under their own ETag and within their limits, and a merge unites them or changes nothing.
schema: powercontext.session-replay/v1
id: tags-replaced
categories: [acceptance, memory]
sessions:
  - id: tag
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: "Crate {n} holds lanterns."}
        repeat: 2
        as: crate{n}
      - call: &read GET /v1/scopes/$scope/artifacts/atomic-memory/$crate1.records.0.artifact.artifact_id/tags
        expect: {tags: []}
        as: none
      # Tags keep their spelling, and are ordered as if in lower case.
      - call: &write PUT /v1/scopes/$scope/artifacts/atomic-memory/$crate1.records.0.artifact.artifact_id/tags
        headers: {If-Match: $none.etag}
        body: {tags: [Zinc, "{m*64}", brass, old stock]}
        expect: {tags: [brass, "{m*64}", old stock, Zinc]}
        as: four
      - call: *write
        headers: {If-Match: $four.etag}
        body: {tags: [Zinc, BRASS, a]}
        as: three
      - call: *read
        headers: {If-None-Match: $four.etag}
        status: 200
        expect: {tags: [a, BRASS, Zinc], tag_digest: $three.tag_digest}
  - id: refused
    before:
      - {call: *write, body: {tags: [lost]}, status: 428}
      - call: *write
        headers: {If-Match: $four.etag}
        body: {tags: [lost]}
        status: 412
        expect: {error: {code: tag_precondition_failed}}
      - &invalid {call: *write, headers: {If-Match: $three.etag}, status: 422, body: {tags: ["{m*65}"]}}
      - {<<: *invalid, body: {tags: [" padded"]}}
      - {<<: *invalid, body: {tags: ["two\nlines"]}}
      - {<<: *invalid, body: {tags: [Straße, STRASSE]}}
      - {<<: *invalid, body: {tags: ["caf\u00e9", "cafe\u0301"]}}
      - {call: *read, headers: {If-None-Match: $three.etag}, status: 304}
  - id: a-merge-of-33-tags-changes-nothing
    before:
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$crate2.records.0.artifact.artifact_id/tags
        expect: {tags: []}
        as: other
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$crate2.records.0.artifact.artifact_id/tags
        headers: {If-Match: $other.etag}
        body: {tags: [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, aa, bb, cc, dd, zinc, ee]}
        expect: {tags: {$length: 32}}
      - call: POST /v1/atomic-memory/merges
        body: &merge
          scope_id: $scope
          inputs:
            - {artifact: $crate1.records.0.artifact, state_version: 0}
            - {artifact: $crate2.records.0.artifact, state_version: 0}
          content: {kind: fact, text: Both crates hold lanterns.}
        status: 422
    expected_memory: [Crate 1, Crate 2]
    forbidden_memory: [Both crates]
  - id: a-merge-of-32-unites-them
    before:
      - {call: *write, headers: {If-Match: $three.etag}, body: {tags: [Zinc]}}
      - {call: POST /v1/atomic-memory/merges, body: *merge}
      - call: POST /v1/scopes/$scope/artifact-tags/query
        body: {tags: [zinc, ee]}
        expect: {items: [{tags: {$length: 32}}]}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: lanterns, tag_filter: {tags: [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, zinc]}}
        expect: {hits: [{memory: {text: Both crates hold lanterns.}}]}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: lanterns, tag_filter: {tags: [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q]}}
        status: 422
      - {call: *read, expect: {tags: [Zinc]}}
