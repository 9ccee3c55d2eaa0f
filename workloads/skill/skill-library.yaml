# The library offers a Skill only between its approval and its withdrawal, in its own Scope, and no context holds one.
schema: powercontext.session-replay/v1
id: skill-library
categories: [acceptance, skill, generation]
sessions:
  - id: generate
    before:
      - scope: other
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: skill, content: {name: sweep, description: Dusty floors., instructions: Use a broom., validation: [Clean.]}}
        as: sweep
      - call: POST /v1/sources/content
        body:
          scope_id: $scope
          source_id: account
          content: "Situation: The saw binds.\nAction: Wax the blade.\nOutcome: It glides.\nLesson: Wax before cutting."
        as: account
      - call: POST /v1/skill/generate
        body: {scope_id: $scope, origin: source, source_refs: [$account.source], artifact_refs: []}
        as: generated
      - &library
        call: POST /v1/skill/library
        body: {scope_id: $scope, query: saw}
        expect: {skills: []}
  - id: approve
    before:
      - call: POST /v1/candidates/approve
        body: {scope_id: $scope, candidate_id: $generated.candidate.candidate_id, expected_version: 1}
        as: wax
      - <<: *library
        expect:
          skills:
            - artifact: $wax.result_artifact
              content: {name: wax-before-cutting, description: The saw binds., instructions: {$holds: [Wax the blade.]}}
              source_refs: [$account.source]
      - {<<: *library, body: {scope_id: $scope}, expect: {skills: {$length: 2}}}
      - {<<: *library, body: {scope_id: $other}}
    query: saw binds
    forbidden_context: [Wax the blade]
  - id: revise
    before:
      - call: PUT /v1/scopes/$scope/artifacts/skill/$sweep.artifact_id
        headers: {If-Match: $sweep.etag}
        body: {content: {name: sweep, description: Muddy floors., instructions: Use a mop., validation: [Clean.]}}
      - {<<: *library, body: {scope_id: $scope, query: muddy}, expect: {skills: [{artifact: {revision: 2}}]}}
      - {<<: *library, body: {scope_id: $scope, query: dusty}}
  - id: revise-through-review
    before:
      - call: POST /v1/skill/propose
        body:
          scope_id: $scope
          proposal: {name: wax-before-cutting, description: The saw binds., instructions: Oil it., validation: [Glides.]}
          source_refs: [$account.source]
          artifact_refs: [$wax.result_artifact]
          target: $wax.result_artifact
        as: proposed
      - {<<: *library, expect: {skills: [{artifact: {revision: 1}}]}}
      - call: POST /v1/candidates/approve
        body: {scope_id: $scope, candidate_id: $proposed.candidate_id, expected_version: 1}
      - {<<: *library, expect: {skills: [{artifact: {revision: 2}, content: {instructions: {$holds: [Oil it.]}}}]}}
  - id: withdraw
    before:
      - call: POST /v1/skill/lifecycle
        body: &change
          {scope_id: $scope, artifact_id: $wax.result_artifact.artifact_id, expected_generation: 0, lifecycle_state: deprecated}
      - *library
      - &with-deprecated
        <<: *library
        body: {scope_id: $scope, include_deprecated: true}
        expect: {skills: {$length: 2}}
      - {call: POST /v1/skill/lifecycle, body: {<<: *change, lifecycle_state: active}, status: 409}
      - {call: POST /v1/skill/lifecycle, body: {<<: *change, expected_generation: 1, lifecycle_state: active}}
      - {<<: *library, expect: {skills: [{artifact: {revision: 2}}]}}
      - {call: POST /v1/skill/lifecycle, body: {<<: *change, expected_generation: 2, lifecycle_state: retired}}
      - {<<: *with-deprecated, expect: {skills: [{content: {name: sweep}}]}}
      - call: POST /v1/skill/get
        body: {scope_id: $scope, artifact: $wax.result_artifact}
        holds: [Wax the blade.]
