# Without the right token nothing can be read or changed. With it, the caller owns what it writes.
schema: powercontext.session-replay/v1
id: tokens
categories: [acceptance, scopes]
sessions:
  - id: the-writer-is-the-owner
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The safe opens with 7-3-9.}
        as: safe
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: fact, text: The safe stands in the cellar.}}
        as: cellar
      - call: POST /v1/access/resources/list
        body: {action: artifact.write, resource_type: artifact}
        expect:
          items:
            $any_order:
              - {scope_id: $scope, identity: {artifact_id: $safe.records.0.artifact.artifact_id}}
              - {scope_id: $scope, identity: {artifact_id: $cellar.artifact_id}}
  - id: reads-are-refused
    before:
      - &refused
        call: POST /v1/context/prepare
        body: {scope_id: $scope, query: safe}
        token: wrong
        status: 401
        expect: {error: {code: unauthorized}}
        lacks: [7-3-9]
      - {<<: *refused, token: none}
      - {<<: *refused, token: none, headers: {Authorization: Bearer}}
      - {<<: *refused, token: none, headers: {Authorization: Basic c2FmZTpzYWZl}}
      - {<<: *refused, call: POST /v1/memory/search}
      - {<<: *refused, call: POST /v1/atomic-memory/list, body: {scope_id: $scope}}
      - {call: GET /v1/scopes/$scope/artifacts/atomic-memory/$cellar.artifact_id, token: none, status: 401}
      - {call: GET /v1/scopes/$scope/sources, token: wrong, status: 401}
      - {call: GET /v1/scopes, token: none, status: 401}
      - {call: GET /health/live, token: none, status: 200}
  - id: writes-are-refused
    before:
      - <<: *refused
        call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The safe is left open.}
      - <<: *refused
        call: POST /v1/atomic-memory/lifecycle
        body: {scope_id: $scope, target: {artifact: $safe.records.0.artifact, state_version: 0}, state: forgotten}
    query: safe
    expected_context: [7-3-9, cellar]
    forbidden_memory: [left open]
