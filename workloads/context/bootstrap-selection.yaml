# A session starts with the Handoff that it names and at most six active, tagged Memories, its own first, and never a secret.
schema: powercontext.session-replay/v1
id: bootstrap-selection
categories: [acceptance, context]
sessions:
  - id: nothing-is-eligible
    before:
      - remember: This note has no tag.
      - {call: &remember POST /v1/memory/remember, body: {scope_id: $scope, kind: Top Secret, text: Hush.}, as: barred-1}
      - {call: *remember, body: {scope_id: $scope, kind: credentials, text: Hush.}, as: barred-2}
      - {call: *remember, body: {scope_id: $scope, kind: password, text: Hush.}, as: barred-3}
      - {call: *remember, body: {scope_id: $scope, kind: token, text: Hush.}, as: barred-4}
      - {call: *remember, body: {scope_id: $scope, kind: API-Key, text: Hush.}, as: barred-5}
      - {call: *remember, body: {scope_id: $scope, kind: access_key, text: Hush.}, as: barred-6}
      - {call: *remember, body: {scope_id: $scope, kind: private key, text: Hush.}, as: barred-7}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: This rule was withdrawn.}, as: barred-8}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$barred-{n}.records.0.artifact.artifact_id/tags
        as: tags-{n}
        repeat: 8
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$barred-{n}.records.0.artifact.artifact_id/tags
        headers: {If-Match: "$tags-{n}.etag"}
        body: {tags: [bootstrap-context]}
        repeat: 8
      - forget: withdrawn
      - call: &bootstrap POST /v1/context/bootstrap
        body: &start {scope_id: $scope, enabled: true, lifecycle: startup, integration: editor}
        expect: {status: empty, reason: no_eligible_context, content: null, items: [], truncated: false}
  - id: own-rules-first
    before:
      - scope: firm
      - {call: *remember, body: {scope_id: $scope, kind: constraint, text: "House rule {n}."}, as: "own-{n}", repeat: 5}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$own-{n}.records.0.artifact.artifact_id/tags
        as: tags-{n}
        repeat: 5
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$own-{n}.records.0.artifact.artifact_id/tags
        headers: {If-Match: "$tags-{n}.etag"}
        body: {tags: [bootstrap-context]}
        repeat: 5
      - revise: {old: rule 5, new: rule five}
      - {call: *remember, body: {scope_id: $firm, kind: fact, text: "Firm rule {n}."}, as: "firm-{n}", repeat: 2}
      - call: GET /v1/scopes/$firm/artifacts/atomic-memory/$firm-{n}.records.0.artifact.artifact_id/tags
        as: tags-{n}
        repeat: 2
      - call: PUT /v1/scopes/$firm/artifacts/atomic-memory/$firm-{n}.records.0.artifact.artifact_id/tags
        headers: {If-Match: "$tags-{n}.etag"}
        body: {tags: [bootstrap-context]}
        repeat: 2
      - {call: *bootstrap, body: *start, expect: {items: {$length: 5}}, lacks: [Firm rule]}
      - share: [firm]
      - call: *bootstrap
        body: *start
        expect:
          status: ready
          truncated: false
          items: [&own {kind: atomic-memory, scope_id: $scope, truncated: false}, *own, *own, *own, *own, &firm {scope_id: $firm}]
        holds:
          - 'Truncated: no > Kind: "constraint" > Text: > House rule 1.'
          - 'Scope: "$scope" Artifact: family="atomic-memory", id="$own-5.records.0.artifact.artifact_id", revision=2'
          - House rule five.
          - Atomic Memory 6
          - Firm rule
        lacks: [Hush, withdrawn, no tag]
  - id: a-handoff-comes-before-them
    before:
      - call: POST /v1/work/handoffs/prepare-current
        body:
          scope_id: $scope
          source_id: shift
          handoff:
            schema: powercontext.current-work-handoff.v1
            trust: untrusted_input
            objective: Repaint the façade
            state: [{text: Scaffold is up, basis: declared, evidence: []}]
            disposition: continuable
            next_action: {text: Buy primer, basis: declared, evidence: []}
            omissions: []
        as: prepared
      - {call: POST /v1/handoff/commit, body: {scope_id: $scope, handoff: $prepared.handoff}, as: committed}
      - call: *bootstrap
        body: &resume {<<: *start, handoff: $committed.reference, event_id: resume, max_bytes: 8192}
        as: package
        expect: {items: [{kind: handoff, artifact: $committed.reference}, *own, *own, *own, *own, *own, *firm]}
        holds: [Committed Handoff 1, Repaint the façade, Buy primer]
      - {call: *bootstrap, body: *resume, expect: $package}
      - {call: *bootstrap, body: {<<: *start, event_id: resume, max_bytes: 8192}, status: 422}
