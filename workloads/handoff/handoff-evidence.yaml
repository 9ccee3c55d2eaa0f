# A Handoff rests only on evidence of its own Scope, and is the one way for a working note to reach a later session.
schema: powercontext.session-replay/v1
id: handoff-evidence
categories: [acceptance, handoff, generation]
sessions:
  - id: gather
    before:
      - scope: other
      - {call: POST /v1/sources/content, body: {scope_id: $other, source_id: foreign, content: Not ours.}}
      - call: POST /v1/sources/working-notes
        body: {scope_id: $scope, source_id: note, content: The cache is a dead end., session_id: s, note_kind: abandoned_approach}
        as: note
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: experience, content: {situation: Builds hang., action: Pin it., outcome: Green., lesson: Pin early.}}
        as: lesson
      - {call: POST /v1/memory/flush, body: {scope_id: $scope}, expect: {current_cursor: 2, processed_source_count: 0}}
      - call: POST /v1/experience/generate
        body: {scope_id: $scope, source_refs: [$note.source], artifact_refs: []}
        status: 422
    query: cache
    forbidden_context: [dead end]
  - id: cite
    before:
      - call: POST /v1/handoff/prepare
        body: &prepare
          scope_id: $scope
          objective: Speed up builds
          evidence:
            - &note {kind: source, source_ref: $note.source}
            - &lesson {kind: artifact, artifact_ref: &ref {family: experience, artifact_id: $lesson.artifact_id, revision: 1}}
        expect:
          state: {$includes: [{text: The cache is a dead end., citations: [*note]}, {text: Pin early., citations: [*lesson]}]}
      - call: POST /v1/handoff/prepare
        body: {<<: *prepare, evidence: [&foreign {kind: source, source_ref: {name: content, source_id: foreign}}]}
        status: 404
      - call: POST /v1/handoff/finalize
        body:
          scope_id: $scope
          draft: &draft
            objective: Speed up builds
            state: [{text: Caching failed., citations: [*note]}, {text: We await a runner., citations: [*note]}]
            disposition: blocked
            next_action: {text: Ask for a quota., citations: [*lesson]}
            omissions: []
        as: prepared
      - call: POST /v1/handoff/finalize
        body: {scope_id: $scope, draft: {<<: *draft, next_action: &unfounded {text: Guess., citations: [*foreign]}}}
        status: 404
      # A prepared Handoff passes through the client's hands, so its evidence is checked again.
      - call: POST /v1/handoff/commit
        body:
          scope_id: $scope
          handoff: &edited
            schema: powercontext.prepared-handoff.v1
            scope_id: $scope
            base: null
            content: {<<: *draft, schema: powercontext.handoff.v1, state: [*unfounded]}
        status: 404
      - call: POST /v1/handoff/continue
        body: &unchecked {scope_id: $scope, selection: prepared, prepared: *edited}
        expect: {evidence_checks: [{status: unavailable, unavailable_evidence: [*foreign]}, {status: available}]}
      - {call: POST /v1/handoff/hint, body: {<<: *unchecked, max_bytes: 4000}, expect: {status: empty}}
      - {call: POST /v1/handoff/continue, body: {<<: *unchecked, scope_id: $other}, status: 422}
  - id: commit
    before:
      - call: POST /v1/handoff/commit
        body: {scope_id: $scope, handoff: $prepared}
        as: committed
        expect: {source_refs: [$note.source], artifact_refs: [*ref]}
      # The hint for blocked work says what blocks it.
      - call: POST /v1/handoff/hint
        body: {scope_id: $scope, selection: latest, max_bytes: 4000}
        holds: [blocked, Caching failed., We await a runner., Ask for a quota.]
  - id: publish
    before:
      - call: POST /v1/artifact-publications
        body: {source: {scope_id: $scope, artifact: $committed.reference}, target_scope_id: $other, idempotency_key: k}
        as: copy
      # The copy's evidence is looked for where it came from.
      - call: POST /v1/handoff/continue
        body: &copy {scope_id: $other, selection: exact, revision: $copy.target.artifact}
        expect: {content: *draft, evidence_checks: [{status: available}, {status: available}, {status: available}]}
      - {call: POST /v1/handoff/hint, body: {<<: *copy, max_bytes: 4000}, holds: [Ask for a quota., $scope]}
