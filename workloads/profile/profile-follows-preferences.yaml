# A Profile takes in each Source once while its policy allows, and a context that asks for it gets the newest.
schema: powercontext.session-replay/v1
id: profile-follows-preferences
categories: [acceptance, profile, generation]
sessions:
  - id: off-until-asked-for
    before:
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: tea, content: I prefer tea. Anna prefers jazz.}
      - &flush
        call: POST /v1/profile/flush
        body: {scope_id: $scope}
        expect: {status: disabled, current_cursor: 0, high_watermark: 1}
      - &policy
        call: PUT /v1/scopes/$scope/profile-policy
        body: {generation_enabled: false, expected_version: 0}
      - *flush
      - {<<: *policy, body: {generation_enabled: true, expected_version: 0}, status: 409}
      - {<<: *policy, body: {generation_enabled: true, expected_version: 2}, status: 409}
      - <<: *policy
        body: {generation_enabled: true, expected_version: 1}
        expect: {generation_enabled: true, activation_mode: automatic, version: 2}
  - id: generate-and-revise
    before:
      - <<: *flush
        expect: {status: updated, previous_cursor: 0, current_cursor: 1, processed_source_count: 1, artifact: {revision: 1}}
      - {<<: *flush, expect: {status: noop, previous_cursor: 1, current_cursor: 1, processed_source_count: 0}}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: rain, content: It rains.}}
      - {<<: *flush, expect: {status: noop, previous_cursor: 1, current_cursor: 2}}
      - call: POST /v1/sources/working-notes
        body: {scope_id: $scope, source_id: note, content: Bo prefers polka., session_id: s, note_kind: inspection}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: coffee, content: I prefer coffee.}}
      - {<<: *flush, expect: {status: updated, current_cursor: 4, processed_source_count: 1, artifact: {revision: 2}}}
      - &read
        call: GET /v1/scopes/$scope/artifacts/profile/profile
        expect:
          content: {content: "Anna prefers jazz.\nI prefer coffee.\n", generation: {source_window: {after: 2, through: 4}}}
          sources: [{source_id: coffee}]
          artifacts: [{family: profile, revision: 1}]
      - &recall
        call: POST /v1/context/prepare
        body: &assembly {scope_id: $scope, query: anything, assembly: {sections: [{family: profile, limit: 1}]}}
        holds: [Anna prefers jazz., I prefer coffee.]
        lacks: [tea, polka]
      - scope: other
      - {call: POST /v1/context/prepare, body: {<<: *assembly, scope_id: $other}, expect: {status: empty}}
      # Memory has a cursor of its own.
      - {call: POST /v1/memory/flush, body: {scope_id: $scope}, expect: {previous_cursor: 0, current_cursor: 4}}
  - id: full-window
    before:
      # A window has 32 places, and the present Profile takes one.
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: "guest-{n}", content: "Guest {n} prefers soup."}
        repeat: 32
      - {<<: *flush, expect: {status: updated, current_cursor: 35, high_watermark: 36, processed_source_count: 31}}
      - {<<: *recall, holds: [I prefer coffee., Guest 1 prefers, Guest 31 prefers], lacks: [Guest 32]}
      - {<<: *flush, expect: {status: updated, previous_cursor: 35, current_cursor: 36}}
      - {<<: *recall, holds: [Guest 1 prefers, Guest 32 prefers]}
  - id: by-hand
    before:
      - {call: POST /v1/scopes/$scope/artifacts, body: {family: profile, content: {content: A second one.}}, status: 409}
      - &replace
        call: PUT /v1/scopes/$scope/artifacts/profile/profile
        headers: {If-Match: '"revision:4"'}
        body: {content: {content: Dislikes noise.}}
      - {<<: *recall, holds: [Dislikes noise.], lacks: [coffee]}
      - <<: *replace
        headers: {If-Match: '"revision:5"'}
        body: {content: {content: Never said., restored_from_revision: 1}, reason: Undo.}
        status: 422
      - <<: *replace
        headers: {If-Match: '"revision:5"'}
        body: {content: {content: "I prefer tea.\nAnna prefers jazz.\n", restored_from_revision: 1}, reason: Undo.}
        expect: {revision: 6, content: {generation: {mode: rollback, restored_from_revision: 1}}}
      - {<<: *recall, holds: [I prefer tea.], lacks: [noise]}
