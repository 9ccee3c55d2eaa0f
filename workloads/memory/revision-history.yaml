# Each revision of a Memory needs the current ETag, and every earlier one stays readable with its own lineage.
schema: powercontext.session-replay/v1
id: revision-history
categories: [acceptance, memory]
sessions:
  - id: revise-twice
    before:
      - remember: The harbour office opens at eight.
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: fact, text: The ferry leaves from Quayside.}}
        as: first
      - call: PUT /v1/scopes/$scope/artifact-handles/atomic-memory/ferry
        body: {artifact_id: $first.artifact_id, revision: 1}
      - call: &revise PUT /v1/scopes/$scope/artifacts/atomic-memory/$first.artifact_id
        headers: {If-Match: $first.etag}
        body: &northbank {content: {kind: decision, text: The ferry leaves from Northbank.}}
        as: second
        expect:
          artifact_id: $first.artifact_id
          revision: 2
          content: {kind: decision, text: The ferry leaves from Northbank., creation: null}
          artifacts: [{family: atomic-memory, artifact_id: $first.artifact_id, revision: 1}]
          sources: [{$not: $first.sources.0}]
      # The same text again is a revision too.
      - call: *revise
        headers: {If-Match: $second.etag}
        body: *northbank
        as: third
        expect: {revision: 3, artifacts: [{revision: 2}], content_digest: $second.content_digest}
  - id: preconditions
    before:
      - call: *revise
        body: &southbank {content: {kind: fact, text: The ferry leaves from Southbank.}}
        status: 428
        expect: {error: {code: precondition_required}}
      - call: *revise
        headers: {If-Match: $second.etag}
        body: *southbank
        status: 412
        expect: {error: {code: revision_conflict}}
      - {call: *revise, headers: {If-Match: '"revision:4"'}, body: *southbank, status: 412}
      - {call: *revise, headers: {If-Match: "*"}, body: *southbank, status: 412}
      - call: &read GET /v1/scopes/$scope/artifacts/atomic-memory/$first.artifact_id
        headers: {If-None-Match: $second.etag}
        status: 200
        expect: $third
        as: head
      - {call: *read, headers: {If-None-Match: $head.etag}, status: 304}
  - id: earlier-revisions
    before:
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$first.artifact_id/revisions/1
        expect:
          revision: 1
          content: {kind: fact, text: The ferry leaves from Quayside.}
          content_digest: {$not: $second.content_digest}
          sources: $first.sources
          artifacts: []
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$first.artifact_id/revisions/2
        expect: $second
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$first.artifact_id/revisions/4
        status: 404
      - call: GET /v1/scopes/$scope/sources/content/$second.sources.0.source_id
        expect: {position: 3, content: {kind: decision, text: The ferry leaves from Northbank.}}
  - id: history-in-pages
    before:
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$first.artifact_id/revisions?limit=2
        as: page
        expect:
          items:
            - {revision: 3, sources: $third.sources, artifacts: $third.artifacts}
            - {revision: 2, sources: $second.sources, artifacts: $second.artifacts}
      - revise: {old: Northbank, new: Eastbank}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$first.artifact_id/revisions?limit=1&cursor=$page.next_cursor
        expect: {items: [{revision: 1, sources: $first.sources, artifacts: []}], next_cursor: null}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory
        expect: {items: {$any_order: [{revision: 1}, {artifact_id: $first.artifact_id, revision: 4}]}}
  - id: a-handle-keeps-its-revision
    before:
      - call: PUT /v1/scopes/$scope/artifact-handles/atomic-memory/ferry
        body: {artifact_id: $first.artifact_id, revision: 2}
        status: 409
      - call: GET /v1/scopes/$scope/artifact-handles/atomic-memory/ferry
        expect: {key: ferry, artifact: {artifact_id: $first.artifact_id, revision: 1}}
  - id: only-the-last-is-found
    before:
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: Quayside Northbank}
        expect: {hits: []}
evaluation:
  probes:
    - id: ferry
      query: ferry leaves
      expected_context: [Eastbank]
      forbidden_context: [Quayside, Northbank, Southbank]
