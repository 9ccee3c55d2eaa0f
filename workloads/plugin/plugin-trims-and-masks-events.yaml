# A captured event keeps within its size and loses its secrets, and the rest of it still reaches Memory.
schema: powercontext.session-replay/v1
id: plugin-trims-and-masks-events
categories: [acceptance, plugin, generation]
execution: {model: scripted}
sessions:
  - id: work
    # Each secret is put together by its command, so that only the result holds it.
    input: |
      Run these.
      ```sh
      printf 'The long log starts %s. %02000d The long log ends %s.' well 0 badly
      printf '{"host":"%s-db","logins":[{"DB-Password":"%s-1","apiKey":"%s-2"}]}' north hush hush
      printf '[{"Authorization":"%s-3","cookie":"%s-4","client_secret":"%s-5","token":"%s-6"}]' hush hush hush hush
      echo "The gate opens with $POWERCONTEXT_BUB_API_TOKEN today."
      ```
    expected_memory: [The long log starts well., The gate opens with]
    forbidden_memory: [ends badly]
  - id: journal
    before:
      - call: GET /v1/scopes/$scope/sources
        expect:
          items:
            $includes:
              - content: {$length: 1024, $holds: [tool_result, starts well]}
              - content: {$holds: [tool_result, north-db, REDACTED]}
        lacks: [hush-1, hush-2, hush-3, hush-4, hush-5, hush-6]
      # The harness masks the token in its own evidence too, so only a search shows which word the server holds.
      - call: POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: redacted}
        holds: [The gate opens with]
evaluation:
  capture_events: true
  max_event_bytes: 1024
  thresholds: {capture_coverage: 1}
