# A forgotten fact should never start a session. Asked again for an opening context that is still pending,
# PowerContext 1.4.1 delivers a Memory that was forgotten in between.
schema: powercontext.session-replay/v1
id: bootstrap-after-forgetting
categories: [known-issue]
sessions:
  - id: ask-forget-ask
    before:
      - {remember: The alarm code is 8842., tags: [bootstrap-context]}
      - call: POST /v1/context/bootstrap
        body: &start {scope_id: $scope, enabled: true, lifecycle: startup, integration: editor, event_id: first}
        holds: [8842]
      - forget: alarm code
      - {call: POST /v1/context/bootstrap, body: *start, lacks: [8842]}
