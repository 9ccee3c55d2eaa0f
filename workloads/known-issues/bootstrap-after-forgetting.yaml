# A forgotten fact should never start a session. Asked again for an opening context that is still pending,
# PowerContext 1.4.1 delivers a Memory that was forgotten in between.
schema: powercontext.session-replay/v1
id: bootstrap-after-forgetting
categories: [known-issue]
sessions:
  - id: ask-forget-ask
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The alarm code is 8842.}
        as: alarm
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$alarm.records.0.artifact.artifact_id/tags
        as: tags
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$alarm.records.0.artifact.artifact_id/tags
        headers: {If-Match: $tags.etag}
        body: {tags: [bootstrap-context]}
      - call: POST /v1/context/bootstrap
        body: &start {scope_id: $scope, enabled: true, lifecycle: startup, integration: editor, event_id: first}
        holds: [8842]
      - forget: alarm code
      - {call: POST /v1/context/bootstrap, body: *start, lacks: [8842]}
