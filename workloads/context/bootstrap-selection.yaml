# A session starts with the Handoff that it names and at most six active, tagged Memories, its own first, and never a secret.
schema: powercontext.session-replay/v1
id: bootstrap-selection
categories: [acceptance, context]
sessions:
  - id: nothing-is-eligible
    before:
      - remember: This note has no tag.
      - {remember: Hush., kind: Top Secret, tags: &opening [bootstrap-context]}
      - {remember: Hush., kind: credentials, tags: *opening}
      - {remember: Hush., kind: password, tags: *opening}
      - {remember: Hush., kind: token, tags: *opening}
      - {remember: Hush., kind: API-Key, tags: *opening}
      - {remember: Hush., kind: access_key, tags: *opening}
      - {remember: Hush., kind: private key, tags: *opening}
      - {remember: This rule was withdrawn., tags: *opening}
      - forget: withdrawn
      - call: &bootstrap POST /v1/context/bootstrap
        body: &start {scope_id: $scope, enabled: true, lifecycle: startup, integration: editor}
        expect: {status: empty, reason: no_eligible_context, content: null, items: [], truncated: false}
  - id: own-rules-first
    before:
      - scope: firm
      - {remember: "House rule {n}.", kind: constraint, tags: *opening, repeat: 4}
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: House rule 5.}
        as: fifth
      - {tag: rule 5, tags: *opening}
      - revise: {old: rule 5, new: rule five}
      - {remember: "Firm rule {n}.", tags: *opening, repeat: 2, in: firm}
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
          - 'Scope: "$scope" Artifact: family="atomic-memory", id="$fifth.records.0.artifact.artifact_id", revision=2'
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
  - id: only-eight-references-are-read
    before:
      - scope: a
      - scope: b
      - scope: c
      - scope: d
      - scope: e
      - scope: f
      - scope: g
      - scope: h
      - scope: i
      - {scope: hub, shares: [a, b, c, d, e, f, g, h, i]}
      - {call: GET /v1/scopes/$hub, as: sorted}
      - call: POST /v1/memory/remember
        body: {scope_id: $sorted.context_references.7, kind: fact, text: The eighth branch opens early.}
        as: eighth
      - call: POST /v1/memory/remember
        body: {scope_id: $sorted.context_references.8, kind: fact, text: The ninth branch opens late.}
        as: ninth
      - call: GET /v1/scopes/$sorted.context_references.7/artifacts/atomic-memory/$eighth.records.0.artifact.artifact_id/tags
        as: tags
      - call: PUT /v1/scopes/$sorted.context_references.7/artifacts/atomic-memory/$eighth.records.0.artifact.artifact_id/tags
        headers: {If-Match: $tags.etag}
        body: {tags: *opening}
      - call: GET /v1/scopes/$sorted.context_references.8/artifacts/atomic-memory/$ninth.records.0.artifact.artifact_id/tags
        as: tags
      - call: PUT /v1/scopes/$sorted.context_references.8/artifacts/atomic-memory/$ninth.records.0.artifact.artifact_id/tags
        headers: {If-Match: $tags.etag}
        body: {tags: *opening}
      - {call: *bootstrap, body: {<<: *start, scope_id: $hub}, holds: [eighth], lacks: [ninth]}
      - {call: POST /v1/context/prepare, body: {scope_id: $hub, query: branch}, holds: [eighth, ninth]}
