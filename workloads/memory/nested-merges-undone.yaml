# Restoring a merged Memory undoes every merge above it and no other, and an undone result never returns.
schema: powercontext.session-replay/v1
id: nested-merges-undone
categories: [acceptance, memory]
sessions:
  - id: merge-in-two-levels
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: "Hive {n} has a queen."}
        repeat: 4
        as: hive{n}
      - {merge: [Hive 1, Hive 2], into: Each eastern hive has a queen.}
      - {merge: [Hive 3, Hive 4], into: Each western hive has a queen.}
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: eastern}, as: east}
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: western}, as: west}
      - {merge: [eastern, western], into: Every hive has a queen.}
      - {call: POST /v1/atomic-memory/list, body: {scope_id: $scope}, as: top, expect: {items: {$length: 1}}}
  - id: restore-one-from-the-bottom
    before:
      - call: &restore POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $hive1.records.0.artifact.artifact_id}}
        expect:
          changed: true
          restored: {$length: 3}
          retired: {$length: 2}
          undo_merge_results: [$top.items.0.artifact.artifact_id, $east.hits.0.memory.artifact.artifact_id]
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true}
        expect:
          entries:
            $any_order:
              - &freed {text: Hive 1 has a queen., state: active, state_version: 2, artifact: {revision: 2}}
              - {<<: *freed, text: Hive 2 has a queen., merged_into_id: null}
              - {<<: *freed, text: Each western hive has a queen.}
              - {text: Hive 3 has a queen., state: merged, merged_into_id: $west.hits.0.memory.artifact.artifact_id}
              - {text: Hive 4 has a queen., state: merged, state_version: 1, artifact: {revision: 1}}
              - {text: Each eastern hive has a queen., state: retired, state_version: 2, merged_into_id: null}
              - {text: Every hive has a queen., state: retired, state_version: 1, artifact: {revision: 2}}
  - id: retired-is-final
    before:
      - call: *restore
        body: {scope_id: $scope, target: {artifact_id: $top.items.0.artifact.artifact_id}}
        status: 409
        expect: &final {error: {code: invalid_memory_state}}
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$top.items.0.artifact.artifact_id
        headers: {If-Match: '"revision:2"'}
        body: {content: {kind: fact, text: Every hive has swarmed.}}
        status: 409
        expect: *final
      - call: POST /v1/atomic-memory/lifecycle
        body:
          scope_id: $scope
          state: forgotten
          target:
            artifact: {family: atomic-memory, artifact_id: $top.items.0.artifact.artifact_id, revision: 2}
            state_version: 1
        status: 409
        expect: *final
  - id: only-a-merge-can-be-undone
    before:
      - call: *restore
        body: {scope_id: $scope, operation: undo_merge, target: {artifact_id: $hive1.records.0.artifact.artifact_id}}
        status: 409
        expect: {error: {code: invalid_memory_relation}}
      - call: *restore
        body:
          scope_id: $scope
          operation: undo_merge
          target: {artifact_id: $west.hits.0.memory.artifact.artifact_id, revision: 1}
        status: 409
  - id: a-revision-applies-to-its-target-alone
    before:
      - revise: {old: Hive 1 has a queen, new: Hive 1 has a wasp}
      - revise: {old: Hive 2 has a queen, new: Hive 2 has a drone}
      - {merge: [wasp, drone], into: Two hives have visitors.}
      - call: *restore
        body: {scope_id: $scope, target: {artifact_id: $hive1.records.0.artifact.artifact_id, revision: 1}}
        expect: {restored: [{revision: 4}, {revision: 4}], retired: [{revision: 2}]}
evaluation:
  probes:
    - id: hives
      query: hive
      expected_context: [Hive 1 has a queen, Hive 2 has a drone, western]
      forbidden_context: [Hive 3, Hive 4, eastern, Every hive, wasp, visitors]
