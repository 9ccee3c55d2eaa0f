# A forgotten Memory stays out of recall, even when it is revised, until it is restored at the revision asked for.
schema: powercontext.session-replay/v1
id: forget-and-restore
categories: [acceptance, memory]
sessions:
  - id: forget
    before:
      - remember: The tool shed is painted green.
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: hint, text: The spare key is under the flowerpot.}
        as: key
      - revise: {old: flowerpot, new: doormat}
      - call: &state GET /v1/scopes/$scope/artifacts/atomic-memory/$key.records.0.artifact.artifact_id/state
        expect: {artifact: {revision: 2}, state: active, state_version: 0, merged_into_id: null}
        as: active
      # A client that has not seen the revision may not forget it.
      - call: POST /v1/atomic-memory/lifecycle
        body: {scope_id: $scope, state: forgotten, target: {artifact: $key.records.0.artifact, state_version: 0}}
        status: 409
        expect: {error: {code: revision_conflict}}
      - call: POST /v1/atomic-memory/lifecycle
        body: &forget {scope_id: $scope, state: forgotten, target: {artifact: $active.artifact, state_version: 0}}
        expect: {changed: true, records: [{artifact: $active.artifact, state: forgotten, state_version: 1}]}
      - call: *state
        headers: {If-None-Match: $active.etag}
        status: 200
        expect: {artifact: $active.artifact, state: forgotten, state_version: 1}
        as: forgotten
      - {call: *state, headers: {If-None-Match: $forgotten.etag}, status: 304}
  - id: forget-again
    before:
      - call: POST /v1/atomic-memory/lifecycle
        body: *forget
        status: 409
        expect: {error: {code: atomic_memory_changed}}
      - call: POST /v1/atomic-memory/lifecycle
        body: {scope_id: $scope, state: forgotten, target: {artifact: $active.artifact, state_version: 1}}
        expect: {changed: false, records: [{state: forgotten, state_version: 1}]}
  - id: revising-does-not-revive
    before:
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$active.artifact.artifact_id
        headers: {If-Match: '"revision:2"'}
        body: {content: {kind: fact, text: The spare key is under the bench.}}
        expect: {revision: 3}
      - call: POST /v1/memory/search
        body: &search {scope_id: $scope, query: spare key}
        expect: {hits: []}
    forbidden_memory: [spare key]
  - id: restore
    before:
      - call: POST /v1/atomic-memory/restorations
        body: &restore {scope_id: $scope, target: {artifact_id: $active.artifact.artifact_id}}
        expect: {changed: true, restored: [{revision: 4}], retired: [], undo_merge_results: []}
      - call: POST /v1/atomic-memory/restorations
        body: *restore
        expect: {changed: false, restored: [{revision: 4}], retired: []}
      - call: POST /v1/memory/search
        body: *search
        expect: {hits: [{memory: {text: The spare key is under the bench., state_version: 2}}]}
  - id: restore-the-first-revision
    before:
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $active.artifact.artifact_id, revision: 5}}
        status: 404
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $active.artifact.artifact_id, revision: 1}}
        expect: {changed: true, restored: [{revision: 5}]}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$active.artifact.artifact_id
        expect:
          content: {kind: hint, text: The spare key is under the flowerpot.}
          artifacts: [{revision: 4}, {revision: 1}]
          sources: {$length: 1}
      - {call: *state, expect: {artifact: {revision: 5}, state: active, state_version: 2}}
  - id: out-of-another-scopes-reach
    before:
      - scope: other
      - call: POST /v1/atomic-memory/lifecycle
        body: {scope_id: $other, state: forgotten, target: {artifact: $active.artifact, state_version: 2}}
        status: 404
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $other, target: {artifact_id: $active.artifact.artifact_id, revision: 2}}
        status: 404
      - {call: GET /v1/scopes/$other/artifacts/atomic-memory/$active.artifact.artifact_id, status: 404}
      - {call: GET /v1/scopes/$other/artifacts/atomic-memory/$active.artifact.artifact_id/state, status: 404}
      - {call: GET /v1/scopes/$other/artifacts/atomic-memory/$active.artifact.artifact_id/revisions, status: 404}
      - {call: GET /v1/scopes/$other/artifacts/atomic-memory/$active.artifact.artifact_id/revisions/1, status: 404}
    expected_memory: [painted green]
evaluation:
  probes:
    - {id: key, query: spare key, expected_context: [flowerpot], forbidden_context: [doormat, bench]}
