# A backlog is flushed one window at a time, each Source once, and only what an agent captured is extracted.
schema: powercontext.session-replay/v1
id: flush-windows
categories: [acceptance, sources, generation]
server:
  settings: {RUNTIME_SOURCE_WINDOW_LIMIT: 3}
sessions:
  - id: nothing-to-flush
    before:
      - &flush
        call: POST /v1/memory/flush
        body: {scope_id: $scope}
        expect: {status: idle, previous_cursor: 0, current_cursor: 0, high_watermark: 0, remaining_work: false}
  - id: backlog
    before:
      - scope: other
      - {capture: "Pier {n} is closed.", repeat: 2, then_flush: false, in: other}
      # Remembering, revising and restoring each add a Source, which must not bring the old text back.
      - remember: The crane is rusty.
      - revise: {old: rusty, new: repainted}
      - forget: crane
      - restore: crane
      - call: POST /v1/sources/working-notes
        body: {scope_id: $scope, source_id: note, content: The winch is suspect., session_id: one, note_kind: inspection}
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: "berth-{n}", content: "Berth {n} is free."}
        repeat: 5
      - call: POST /v1/scopes/$scope/sources
        body: {content: The tug is on call.}
  - id: a-window-with-nothing-to-extract
    before:
      - <<: *flush
        expect:
          previous_cursor: 0
          current_cursor: 3
          high_watermark: 10
          processed_source_count: 0
          remaining_work: true
    forbidden_memory: [rusty, Berth]
  - id: a-window-with-a-working-note
    before:
      - <<: *flush
        expect: {status: processed, previous_cursor: 3, current_cursor: 6, processed_source_count: 2, held_count: 0}
    expected_memory: [Berth 1, Berth 2]
    forbidden_memory: [winch, Berth 3]
  - id: a-full-window
    before:
      - {<<: *flush, expect: {previous_cursor: 6, current_cursor: 9, processed_source_count: 3, remaining_work: true}}
    expected_memory: [Berth 3, Berth 4, Berth 5]
    forbidden_memory: [tug]
  - id: the-last-source
    before:
      - {<<: *flush, expect: {previous_cursor: 9, current_cursor: 10, processed_source_count: 1, remaining_work: false}}
    expected_memory: [tug]
    forbidden_memory: [Pier]
  - id: a-source-sent-again-is-not-extracted-again
    before:
      - forget: Berth 5
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: berth-5, content: Berth 5 is free.}
      - {<<: *flush, expect: {status: idle, previous_cursor: 10, current_cursor: 10, processed_source_count: 0}}
      - {call: POST /v1/atomic-memory/list, body: {scope_id: $scope}, expect: {items: {$length: 6}}}
    forbidden_memory: [Berth 5]
  - id: each-scope-has-its-own-cursor
    before:
      - <<: *flush
        body: {scope_id: $other}
        expect: {previous_cursor: 0, current_cursor: 2, high_watermark: 2, processed_source_count: 2}
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $other}
        expect: {items: {$any_order: [{text: Pier 1 is closed.}, {text: Pier 2 is closed.}]}}
      - {<<: *flush, expect: {status: idle, current_cursor: 10}}
