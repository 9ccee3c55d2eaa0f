# The plugin captures each prompt, reply and tool result once and in order, and flushes them when the turn ends.
schema: powercontext.session-replay/v1
id: plugin-captures-each-event
categories: [acceptance, plugin, generation]
execution: {model: scripted}
sessions:
  - id: work
    turns:
      # Eight events. The checkpoint is at the fifth, so the last command's result waits for the final flush.
      - input: |
          The depot is in Zürich.
          ```sh
          printf 'The red van carries %s.' flour
          printf 'The night shift needs %s.' lamps
          printf 'The last load goes to %s.' Bergen
          ```
        expected_memory: [The depot is in Zürich., carries flour, needs lamps, goes to Bergen]
      # Two events each, and no checkpoint. Every turn numbers its events from 1, and none may be taken for a repeat.
      - input: Parcels leave at dawn.
        expected_memory: [Parcels leave at dawn.]
      - input: Invoices go out on Fridays.
        expected_memory: [Invoices go out on Fridays.]
  - id: journal
    before:
      - call: GET /v1/scopes/$scope/sources
        expect:
          items:
            - content: {$holds: [user_prompt, The depot is in]}
            - content: {$holds: [llm_result, The red van carries]}
            - content: {$holds: [tool_result, bash, printf, carries flour]}
            - content: {$holds: [llm_result, The night shift needs]}
            - content: {$holds: [tool_result, needs lamps]}
            - content: {$holds: [llm_result, The last load goes]}
            - content: {$holds: [tool_result, goes to Bergen]}
            - content: {$holds: [llm_result, I ran 3 commands]}
            - content: {$holds: [user_prompt, Parcels leave at dawn], $lacks: [depot]}
            - content: {$holds: [llm_result, Noted]}
            - content: {$holds: [user_prompt, Invoices go out on Fridays], $lacks: [Parcels]}
            - content: {$holds: [llm_result, Noted]}
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        expect: {status: idle, current_cursor: 12}
evaluation:
  capture_events: true
  require_checkpoint: true
  thresholds: {capture_coverage: 1, groundedness: 1}
