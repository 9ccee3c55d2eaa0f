# A proposed Experience is recalled only once it is approved, and then as its reviewer left it.
schema: powercontext.session-replay/v1
id: experience-review
categories: [acceptance, experience]
sessions:
  - id: propose
    before:
      - scope: other
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: log, content: The firing log.}
        as: log
      - call: POST /v1/experience/propose
        body: &proposal
          scope_id: $scope
          proposal: &draft {situation: The kiln cracked., action: Cool it fast., outcome: It held., lesson: Open the vents.}
          source_refs: [$log.source]
          artifact_refs: []
        as: kept
        expect: {status: pending, version: 1, proposal: *draft, source_refs: [$log.source], result_artifact: null}
      - call: POST /v1/experience/propose
        body: {<<: *proposal, proposal: {<<: *draft, lesson: Use a hosepipe.}}
        as: dropped
      # Evidence must be given, and be in the same Scope.
      - {call: POST /v1/experience/propose, body: {<<: *proposal, source_refs: []}, status: 422}
      - {call: POST /v1/experience/propose, body: {<<: *proposal, scope_id: $other}, status: 422}
      - call: POST /v1/candidates/list
        body: {scope_id: $scope, limit: 1}
        as: page
        expect: {candidates: [{status: pending}]}
      - call: POST /v1/candidates/list
        body: {scope_id: $scope, limit: 1, cursor: $page.next_cursor}
        expect: {candidates: [{candidate_id: {$not: $page.candidates.0.candidate_id}}], next_cursor: null}
      - {call: POST /v1/candidates/list, body: {scope_id: $other}, expect: {candidates: []}}
      - {call: POST /v1/candidates/list, body: {scope_id: $scope, family: skill}, expect: {candidates: []}}
    query: kiln cracked
    forbidden_context: [vents, hosepipe]
  - id: edit
    before:
      - call: POST /v1/candidates/revise
        body: &edit
          <<: *proposal
          candidate_id: $kept.candidate_id
          expected_version: 1
          proposal: &final {<<: *draft, action: Cool it slowly., lesson: Wait a day.}
        expect: {status: pending, version: 2, proposal: *final}
      - {call: POST /v1/candidates/revise, body: {<<: *edit, proposal: *draft}, status: 409}
      # A reviewer who saw only the first version can decide nothing, nor can one in another Scope.
      - call: POST /v1/candidates/approve
        body: &first {scope_id: $scope, candidate_id: $kept.candidate_id, expected_version: 1}
        status: 409
      - {call: POST /v1/candidates/reject, body: {<<: *first, reason: Unproven.}, status: 409}
      - {call: POST /v1/candidates/approve, body: {<<: *first, scope_id: $other, expected_version: 2}, status: 404}
      - {call: GET /v1/scopes/$scope/artifacts/experience, expect: {items: []}}
      - restart: clean
  - id: decide
    before:
      - call: POST /v1/candidates/approve
        body: &second {<<: *first, expected_version: 2}
        as: approved
        expect: {status: approved, result_artifact: {family: experience, revision: 1}}
      - {call: POST /v1/candidates/approve, body: *second, expect: {result_artifact: $approved.result_artifact}}
      - call: POST /v1/candidates/reject
        body: {<<: *first, candidate_id: $dropped.candidate_id, reason: Unproven.}
        expect: {status: rejected, decision_reason: Unproven., result_artifact: null}
      # A decision is final.
      - {call: POST /v1/candidates/approve, body: {<<: *first, candidate_id: $dropped.candidate_id}, status: 409}
      - {call: POST /v1/candidates/reject, body: {<<: *second, reason: Too late.}, status: 409}
      - {call: POST /v1/candidates/revise, body: {<<: *edit, expected_version: 2}, status: 409}
      - {call: POST /v1/candidates/list, body: {scope_id: $scope}, expect: {candidates: []}}
      - call: POST /v1/candidates/list
        body: {scope_id: $scope, status: rejected}
        expect: {candidates: [{candidate_id: $dropped.candidate_id}]}
      - call: POST /v1/candidates/get
        body: &kept {scope_id: $scope, candidate_id: $kept.candidate_id}
        expect: {status: approved, version: 2, proposal: *final, result_artifact: $approved.result_artifact}
      - call: POST /v1/candidates/history
        body: *kept
        expect: {versions: [{version: 1, proposal: *draft}, {version: 2, proposal: *final}]}
      - call: POST /v1/experience/get
        body: {scope_id: $scope, artifact: $approved.result_artifact}
        expect: {content: *final, source_refs: [$log.source], artifact_refs: []}
      - {call: POST /v1/experience/get, body: {scope_id: $other, artifact: $approved.result_artifact}, status: 404}
      - {call: GET /v1/scopes/$scope/artifacts/experience, expect: {items: {$length: 1}}}
      - call: POST /v1/stats
        body: {selection: {mode: exact, scope_ids: [$scope]}}
        expect:
          inventory:
            sources: {total: 1, memory_processed: 0, memory_pending: 1}
            candidates: {total: 2, pending: 0, approved: 1, rejected: 1}
    query: kiln cracked
    expected_context: ["Situation: The kiln cracked. Action: Cool it slowly. Outcome: It held. Lesson: Wait a day."]
    forbidden_context: [vents, hosepipe]
