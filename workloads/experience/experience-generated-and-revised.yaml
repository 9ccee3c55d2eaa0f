# An Experience is generated from just the evidence that is cited, and a revision replaces it only from its newest version.
schema: powercontext.session-replay/v1
id: experience-generated-and-revised
categories: [acceptance, experience, generation]
sessions:
  - id: generate
    before:
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: start, content: "Situation: The pump stalled.\nAction: Bleed the valve."}
        as: start
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: end, content: "Outcome: Water flowed.\nLesson: Check for airlocks."}
        as: end
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: later, content: "Lesson: Prime it weekly."}
        as: later
      - call: POST /v1/experience/generate
        body: &half {scope_id: $scope, source_refs: [$start.source], artifact_refs: []}
        expect: {status: no_op, candidate: null}
      - call: POST /v1/experience/generate
        body: {<<: *half, source_refs: [$start.source, $end.source]}
        as: generated
        expect:
          status: pending
          candidate:
            proposal: &first
              {situation: The pump stalled., action: Bleed the valve., outcome: Water flowed., lesson: Check for airlocks.}
            source_refs: [$start.source, $end.source]
      - call: POST /v1/candidates/approve
        body: {scope_id: $scope, candidate_id: $generated.candidate.candidate_id, expected_version: 1}
        as: first
  - id: two-revisions-wait
    before:
      - call: POST /v1/experience/generate
        body: &revision
          scope_id: $scope
          source_refs: [$later.source]
          artifact_refs: [$first.result_artifact]
          target: $first.result_artifact
        as: winner
        expect: {candidate: {proposal: &second {<<: *first, lesson: Prime it weekly.}, target: $first.result_artifact}}
      - call: POST /v1/experience/propose
        body: &rival {<<: *revision, proposal: {<<: *first, lesson: Kick the casing.}}
        as: loser
      - {call: POST /v1/experience/propose, body: {<<: *rival, artifact_refs: []}, status: 422}
    query: pump stalled
    expected_context: [airlocks]
    forbidden_context: [weekly, casing]
  - id: one-wins
    before:
      - call: POST /v1/candidates/approve
        body: {scope_id: $scope, candidate_id: $winner.candidate.candidate_id, expected_version: 1}
        as: second
        expect: {result_artifact: {artifact_id: $first.result_artifact.artifact_id, revision: 2}}
      - call: POST /v1/candidates/approve
        body: {scope_id: $scope, candidate_id: $loser.candidate_id, expected_version: 1}
        status: 409
      - {call: POST /v1/experience/propose, body: *rival, status: 409}
      - call: POST /v1/experience/get
        body: {scope_id: $scope, artifact: $first.result_artifact}
        expect: {content: *first}
      - call: POST /v1/experience/get
        body: {scope_id: $scope, artifact: $second.result_artifact}
        expect: {content: *second, source_refs: {$includes: [$later.source]}, artifact_refs: [$first.result_artifact]}
      - {call: POST /v1/scopes/$scope/artifacts/experience/search, body: {query: airlocks}, expect: {results: []}}
    query: pump stalled
    expected_context: [Prime it weekly]
    forbidden_context: [airlocks, casing]
  - id: replace-by-hand
    before:
      - call: PUT /v1/scopes/$scope/artifacts/experience/$first.result_artifact.artifact_id
        headers: {If-Match: '"revision:2"'}
        body: {content: {<<: *first, lesson: Fit a strainer.}}
        expect: {revision: 3}
      - call: PUT /v1/scopes/$scope/artifacts/experience/$first.result_artifact.artifact_id
        headers: {If-Match: '"revision:2"'}
        body: {content: *second}
        status: 412
      - {call: POST /v1/scopes/$scope/artifacts/experience/search, body: {query: weekly}, expect: {results: []}}
    query: strainer
    expected_context: [Fit a strainer]
    forbidden_context: [weekly]
