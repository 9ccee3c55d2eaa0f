# Publishing copies one exact revision into another Scope, once, and never a Memory or a Profile.
schema: powercontext.session-replay/v1
id: published-artifacts
categories: [acceptance, experience]
sessions:
  - id: experience
    before:
      - scope: studio
      - call: POST /v1/scopes/$studio/artifacts
        body:
          family: experience
          content: &first {situation: The press jammed., action: Clear it., outcome: It ran., lesson: Fan the paper.}
        as: made
      - call: PUT /v1/scopes/$studio/artifacts/experience/$made.artifact_id
        headers: {If-Match: $made.etag}
        body: {content: {<<: *first, lesson: Dry the rollers.}}
      - call: POST /v1/artifact-publications
        body: &publish
          source: &source {scope_id: $studio, artifact: &exact {family: experience, artifact_id: $made.artifact_id, revision: 1}}
          target_scope_id: $scope
          idempotency_key: press
        as: copy
        expect: {source: *source, target: {scope_id: $scope, artifact: {family: experience, revision: 1}}}
      - {call: POST /v1/artifact-publications, body: *publish, expect: $copy}
      - call: POST /v1/artifact-publications
        body: {<<: *publish, source: {scope_id: $studio, artifact: {<<: *exact, revision: 2}}}
        status: 409
      - {call: GET /v1/scopes/$scope/artifacts/experience, expect: {items: {$length: 1}}}
      # The key belongs to the receiving Scope, so another may use it too.
      - scope: annex
      - call: POST /v1/artifact-publications
        body: {<<: *publish, target_scope_id: $annex}
        expect: {target: {scope_id: $annex}}
    query: press jammed
    expected_context: [Fan the paper]
    forbidden_context: [rollers]
  - id: topic
    before:
      - call: POST /v1/scopes/$studio/artifacts
        body: {family: topic-memory, content: {title: Inks, summary: Cyan is low., detail: Order from the harbour shop.}}
        as: topic
      - call: POST /v1/artifact-publications
        body: &publish-topic
          <<: *publish
          source: {scope_id: $studio, artifact: {family: topic-memory, artifact_id: $topic.artifact_id, revision: 1}}
          idempotency_key: inks
        as: copy
      - {call: POST /v1/artifact-publications, body: *publish-topic, expect: $copy}
    query: harbour
    expected_context: [Cyan is low, harbour shop]
  - id: refused
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $studio, kind: fact, text: The safe is behind the map.}
        as: memory
      - call: POST /v1/artifact-publications
        body: {<<: *publish, source: {scope_id: $studio, artifact: $memory.records.0.artifact}, idempotency_key: safe}
        status: 422
      - {call: POST /v1/scopes/$studio/artifacts, body: {family: profile, content: {content: Likes jazz.}}}
      - call: POST /v1/artifact-publications
        body:
          <<: *publish
          source: {scope_id: $studio, artifact: {family: profile, artifact_id: profile, revision: 1}}
          idempotency_key: jazz
        status: 422
      - {call: GET /v1/scopes/$scope/artifacts/profile, expect: {items: []}}
    query: safe
    forbidden_context: [behind the map]
