# A backlog that is too long for one prompt is taken in smaller windows, which lose nothing and then grow again.
schema: powercontext.session-replay/v1
id: backlog-over-the-budget
categories: [acceptance, sources, generation]
sessions:
  - id: two-long-sources
    before:
      # Either fits the budget of 24,000 tokens, and both do not. The dashes are no statement.
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: "survey-{n}", content: "Tunnel {n} is dry.\n{-*60000}"}
        repeat: 2
      # PowerContext 1.4.1 answers 500 as it halves the window.
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        status: [200, 500]
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        repeat: 2
    expected_memory: [Tunnel 1, Tunnel 2]
  - id: two-short-sources
    before:
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: "note-{n}", content: "Shaft {n} is flooded."}
        repeat: 2
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        expect: {previous_cursor: 2, current_cursor: 4, processed_source_count: 2, remaining_work: false}
    expected_memory: [Shaft 1, Shaft 2]
