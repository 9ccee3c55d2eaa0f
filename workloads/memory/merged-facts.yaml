# A merge replaces its inputs with one Memory that cites them, and freezes them. A merge of stale inputs is refused.
schema: powercontext.session-replay/v1
id: merged-facts
categories: [acceptance, memory]
sessions:
  - id: tell
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: "Orchard row {n} grows quinces."}
        repeat: 4
        as: row{n}
      - revise: {old: row 3 grows quinces, new: row 3 grows plums}
      - forget: row 4
  - id: refused-merges
    before:
      - call: &merge POST /v1/atomic-memory/merges
        body:
          scope_id: $scope
          inputs: [&one {artifact: $row1.records.0.artifact, state_version: 0}]
          content: &wrong {kind: fact, text: The orchard grows nettles.}
        status: 422
      - call: *merge
        body: {scope_id: $scope, inputs: [*one, *one], content: *wrong}
        status: 409
        expect: {error: {code: invalid_memory_relation}}
      # Row 3 has been revised since, and row 4 forgotten.
      - call: *merge
        body: {scope_id: $scope, inputs: [*one, {artifact: $row3.records.0.artifact, state_version: 0}], content: *wrong}
        status: 409
        expect: {error: {code: atomic_memory_changed}}
      - call: *merge
        body: {scope_id: $scope, inputs: [*one, {artifact: $row4.records.0.artifact, state_version: 1}], content: *wrong}
        status: 409
      - call: *merge
        body: {scope_id: $scope, inputs: [*one, {artifact: $row2.records.0.artifact, state_version: 1}], content: *wrong}
        status: 409
    forbidden_memory: [nettles]
  - id: merge
    before:
      - call: *merge
        body: &both
          scope_id: $scope
          inputs: [{artifact: $row2.records.0.artifact, state_version: 0}, *one]
          artifact_refs: [$row3.records.0.artifact]  # cited as evidence, and no input
          content: {kind: summary, text: The first two orchard rows grow pears.}
        expect:
          changed: true
          records:
            $any_order:
              - {artifact: {revision: 1}, kind: summary, state: active, state_version: 0, merged_into_id: null}
              - {artifact: $row1.records.0.artifact, state: merged, state_version: 1}
              - {artifact: $row2.records.0.artifact, state: merged, state_version: 1}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$row1.records.0.artifact.artifact_id/state
        expect: {state: merged, state_version: 1}
        as: input
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$input.merged_into_id
        as: result
        expect:
          content:
            text: The first two orchard rows grow pears.
            creation:
              type: merge
              input_artifact_ids: [$row2.records.0.artifact.artifact_id, $row1.records.0.artifact.artifact_id]
          artifacts: [$row2.records.0.artifact, $row1.records.0.artifact, $row3.records.0.artifact]
          sources: []
  - id: inputs-are-frozen
    before:
      - {call: *merge, body: *both, status: 409}
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$input.artifact.artifact_id
        headers: {If-Match: '"revision:1"'}
        body: {content: *wrong}
        status: 409
        expect: &frozen {error: {code: invalid_memory_state}}
      - call: POST /v1/atomic-memory/lifecycle
        body: {scope_id: $scope, state: forgotten, target: {artifact: $input.artifact, state_version: 1}}
        status: 409
        expect: *frozen
  - id: the-result-is-not
    before:
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$result.artifact_id
        headers: {If-Match: $result.etag}
        body: {content: {kind: summary, text: The first two orchard rows grow medlars.}}
        expect: {revision: 2, content: {creation: null}, artifacts: [{artifact_id: $result.artifact_id, revision: 1}]}
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $result.artifact_id, revision: 1}}
        expect: {restored: [{artifact_id: $result.artifact_id, revision: 3}], retired: [], undo_merge_results: []}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$result.artifact_id
        expect: {revision: 3, content: {creation: null}}
  - id: undoing-frees-only-the-inputs
    before:
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: orchard}
        holds: [pears, plums]
        lacks: [quinces, medlars]
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, operation: undo_merge, target: {artifact_id: $result.artifact_id}}
        expect:
          changed: true
          restored:
            $any_order:
              - {artifact_id: $row1.records.0.artifact.artifact_id, revision: 2}
              - {artifact_id: $row2.records.0.artifact.artifact_id, revision: 2}
          retired: [{artifact_id: $result.artifact_id, revision: 4}]
          undo_merge_results: [$result.artifact_id]
evaluation:
  probes:
    - {id: rows, query: orchard, expected_context: [row 1, row 2, plums], forbidden_context: [pears, row 4]}
