# Under review, a Profile changes only when its Candidate is approved, and no Source is skipped or offered twice.
schema: powercontext.session-replay/v1
id: profile-review
categories: [acceptance, profile, generation]
sessions:
  - id: wait
    before:
      - call: PUT /v1/scopes/$scope/profile-policy
        body: {generation_enabled: true, activation_mode: review_required, expected_version: 0}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: tea, content: I prefer tea.}, as: tea}
      - &flush
        call: POST /v1/profile/flush
        body: {scope_id: $scope}
        as: waiting
        expect: {status: review_pending, previous_cursor: 0, current_cursor: 0}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: polka, content: Bo prefers polka.}}
      - {<<: *flush, expect: {status: review_pending, candidate_id: $waiting.candidate_id, current_cursor: 0}}
      - {call: GET /v1/scopes/$scope/profile-policy, expect: {pending_candidate_id: $waiting.candidate_id}}
      - &recall
        call: POST /v1/context/prepare
        body: {scope_id: $scope, query: anything, assembly: {sections: [{family: profile, limit: 1}]}}
        lacks: [tea]
  - id: edit-and-approve
    before:
      - call: POST /v1/candidates/revise
        body:
          scope_id: $scope
          candidate_id: $waiting.candidate_id
          expected_version: 1
          proposal: {content: I prefer green tea.}
          source_refs: [$tea.source]
          artifact_refs: []
      - call: POST /v1/candidates/approve
        body: &decision {scope_id: $scope, candidate_id: $waiting.candidate_id, expected_version: 1}
        status: 409
      - {call: POST /v1/candidates/approve, body: {<<: *decision, expected_version: 2}}
      - {<<: *recall, holds: [I prefer green tea.], lacks: [polka]}
  - id: reject
    before:
      - {<<: *flush, expect: {status: review_pending, previous_cursor: 1, processed_source_count: 1}}
      - {call: POST /v1/candidates/reject, body: {<<: *decision, reason: A joke.}, expect: {status: rejected}}
      - {<<: *flush, expect: {status: noop, current_cursor: 2}}
  - id: approve-a-revision
    before:
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: jazz, content: Anna prefers jazz.}}
      - {<<: *flush, expect: {status: review_pending, previous_cursor: 2}}
      - {call: POST /v1/candidates/approve, body: *decision, expect: {result_artifact: {revision: 2}}}
      - {<<: *recall, holds: [I prefer green tea., Anna prefers jazz.], lacks: [polka]}
  - id: overtaken-by-hand
    before:
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: rye, content: Cy prefers rye.}}
      - {<<: *flush, expect: {status: review_pending, previous_cursor: 3}}
      - call: PUT /v1/scopes/$scope/artifacts/profile/profile
        headers: {If-Match: '"revision:2"'}
        body: {content: {content: Dislikes noise.}}
      - {call: POST /v1/candidates/approve, body: *decision, status: 409}
      - {<<: *recall, holds: [Dislikes noise.], lacks: [rye]}
