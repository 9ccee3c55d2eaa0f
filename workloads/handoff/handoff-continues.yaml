# The next session continues from the last committed Handoff, and an outdated one cannot replace it.
schema: powercontext.session-replay/v1
id: handoff-continues
categories: [acceptance, handoff, generation]
sessions:
  - id: draft
    before:
      - scope: other
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: monday, content: "The parser is merged.\nTests pass.\nNext: Write the migration."}
      - call: POST /v1/handoff/prepare
        body:
          scope_id: $scope
          objective: Ship the importer
          evidence: &monday [{kind: source, source_ref: {name: content, source_id: monday}}]
        as: draft
        expect: &first
          objective: Ship the importer
          state: [{text: The parser is merged., citations: *monday}, {text: Tests pass., citations: *monday}]
          disposition: continuable
          next_action: {text: Write the migration., citations: *monday}
          omissions: []
      - call: POST /v1/handoff/finalize
        body: {scope_id: $scope, draft: $draft}
        as: prepared
        expect: {scope_id: $scope, base: null, content: *first}
      - call: POST /v1/handoff/continue
        body: {scope_id: $scope, selection: prepared, prepared: $prepared}
        expect: {status: resolved, selection: prepared, content: *first, selected_revision: null, current_revision: null}
      - &latest
        call: POST /v1/handoff/continue
        body: {scope_id: $scope, selection: latest}
        expect: {status: empty, content: null}
  - id: commit
    before:
      - {call: POST /v1/handoff/commit, body: {scope_id: $other, handoff: $prepared}, status: 422}
      - &commit
        call: POST /v1/handoff/commit
        body: {scope_id: $scope, handoff: $prepared}
        as: first
        expect: {reference: {revision: 1}, content: *first, source_refs: [{source_id: monday}], artifact_refs: []}
      - *commit
      - <<: *latest
        expect:
          status: resolved
          trust: untrusted_history
          content: *first
          selected_revision: $first.reference
          evidence_checks:
            - {claim: state, state_index: 0, status: available}
            - {claim: state, state_index: 1, status: available}
            - {claim: next_action, status: available}
      - {<<: *latest, body: {scope_id: $other, selection: latest}}
  - id: two-sessions-hand-over
    before:
      - call: POST /v1/handoff/finalize
        body:
          scope_id: $scope
          draft: &second
            objective: Ship the importer
            state: [{text: The migration is written., citations: *monday}]
            disposition: continuable
            next_action: {text: Deploy to staging., citations: *monday}
            omissions: [{text: Load is untested., citation: null}]
        as: winner
        expect: {base: $first.reference}
      - call: POST /v1/handoff/finalize
        body: {scope_id: $scope, draft: {<<: *second, objective: Drop the importer}}
        as: loser
      - {call: POST /v1/handoff/commit, body: {scope_id: $scope, handoff: $winner}, as: second}
      - {call: POST /v1/handoff/commit, body: {scope_id: $scope, handoff: $loser}, status: 409}
      - {call: POST /v1/handoff/commit, body: {scope_id: $scope, handoff: $prepared}, status: 409}
      - {<<: *latest, expect: {content: *second, selected_revision: {revision: 2}, current_revision: {revision: 2}}}
      - <<: *latest
        body: &exact {scope_id: $scope, selection: exact, revision: $first.reference}
        expect: {selection: exact, content: *first, selected_revision: $first.reference, current_revision: $second.reference}
      - {call: POST /v1/handoff/continue, body: {<<: *exact, scope_id: $other}, status: 404}
  - id: hint
    before:
      - call: POST /v1/handoff/hint
        body: &hint {scope_id: $scope, selection: latest, max_bytes: 4000}
        as: hint
        holds: [Ship the importer, continuable, Deploy to staging., Load is untested., monday, untrusted_history]
        lacks: [Write the migration., The migration is written.]
      - call: POST /v1/handoff/hint
        body: {<<: *exact, max_bytes: 4000}
        holds: [Write the migration., '"revision": 1', '"revision": 2']
        lacks: [staging]
      - {call: POST /v1/handoff/hint, body: {<<: *hint, selection: prepared, prepared: $loser}, holds: [Drop the importer]}
      # A hint is whole or absent.
      - {call: POST /v1/handoff/hint, body: {<<: *hint, max_bytes: $hint.content_bytes}, expect: $hint}
      - {call: POST /v1/handoff/hint, body: {<<: *hint, max_bytes: 600}, expect: {status: empty}}
      - {call: POST /v1/handoff/hint, body: {<<: *hint, scope_id: $other}, expect: {status: empty}}
