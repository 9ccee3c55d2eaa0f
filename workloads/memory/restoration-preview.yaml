# A preview tells what a restoration would do and changes nothing, and its token allows just that restoration.
schema: powercontext.session-replay/v1
id: restoration-preview
categories: [acceptance, memory]
server:
  settings: {RUNTIME_ATOMIC_MEMORY_PREVIEW_SIGNING_SECRET: signs-the-previews-of-one-workload}
sessions:
  - id: preview
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: "Boiler {n} was serviced in March."}
        repeat: 2
        as: boiler{n}
      - {merge: [Boiler 1, Boiler 2], into: Each boiler was serviced in spring.}
      - {call: POST /v1/atomic-memory/list, body: {scope_id: $scope}, as: merged}
      - call: POST /v1/atomic-memory/restoration-previews
        body: &first {scope_id: $scope, target: {artifact_id: $boiler1.records.0.artifact.artifact_id}}
        as: preview
        expect:
          endpoint: {artifact_id: $merged.items.0.artifact.artifact_id, revision: 1, state_version: 0}
          restore:
            $any_order:
              - {artifact_id: $boiler1.records.0.artifact.artifact_id, source_revision: 1, creates_revision: true}
              - {artifact_id: $boiler2.records.0.artifact.artifact_id, source_revision: 1, creates_revision: true}
          retire: [$merged.items.0.artifact]
          undo_merge_results: [$merged.items.0.artifact.artifact_id]
    forbidden_memory: [March]
  - id: the-token-fits-nothing-else
    before:
      - &refused
        call: POST /v1/atomic-memory/restorations
        body: {<<: *first, preview_token: not-a-token}
        status: 422
        expect: {error: {code: invalid_preview}}
      - <<: *refused
        body: {<<: *first, preview_token: "${preview.preview_token}A"}  # with another signature
      - <<: *refused
        body: {<<: *first, preview_token: $preview.preview_token, operation: undo_merge}
      - <<: *refused
        body:
          scope_id: $scope
          preview_token: $preview.preview_token
          target: {artifact_id: $boiler2.records.0.artifact.artifact_id}
      - <<: *refused
        body:
          scope_id: $scope
          preview_token: $preview.preview_token
          target: {artifact_id: $boiler1.records.0.artifact.artifact_id, revision: 1}
    forbidden_memory: [March]
  - id: a-change-outdates-the-token
    before:
      - revise: {old: spring, new: autumn}
      - &stale
        call: POST /v1/atomic-memory/restorations
        body: &with-token {<<: *first, preview_token: $preview.preview_token}
        status: 409
        expect: {error: {code: preview_stale}}
    expected_memory: [autumn]
  - id: a-fresh-token-works-once
    before:
      - {call: POST /v1/atomic-memory/restoration-previews, body: *first, as: preview}
      - call: POST /v1/atomic-memory/restorations
        body: *with-token
        expect: {changed: true, restored: [{revision: 2}, {revision: 2}], retired: [{revision: 3}]}
      - *stale
      - call: POST /v1/atomic-memory/restoration-previews
        body: *first
        expect: {restore: [{source_revision: 2, creates_revision: false}], retire: [], undo_merge_results: []}
  - id: preview-of-an-earlier-revision
    before:
      - revise: {old: Boiler 1 was serviced in March, new: Boiler 1 was scrapped}
      - call: POST /v1/atomic-memory/restoration-previews
        body: &earlier {scope_id: $scope, target: {artifact_id: $boiler1.records.0.artifact.artifact_id, revision: 1}}
        expect: {endpoint: {revision: 3, state_version: 2}, restore: [{source_revision: 1, creates_revision: true}]}
        as: preview
      - call: POST /v1/atomic-memory/restorations
        body: {<<: *earlier, preview_token: $preview.preview_token}
        expect: {restored: [{revision: 4}]}
evaluation:
  probes:
    - {id: boilers, query: boiler, expected_context: [Boiler 1, Boiler 2], forbidden_context: [autumn, scrapped]}
