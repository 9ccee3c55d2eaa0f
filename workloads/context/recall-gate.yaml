# With the recall gate on, a thin context is searched for again with a lower bar. The first hits stay, and nothing unrelated or foreign joins them.
schema: powercontext.session-replay/v1
id: recall-gate
categories: [acceptance, context]
server:
  settings: {RUNTIME_RECALL_GATE_ENABLED: true}
sessions:
  - id: tell
    before:
      - scope: shared
      - share: [shared]
      - neighbour: The glacier hut belongs to strangers.
      - remember: The glacier hut sleeps twelve.
      - remember: The valley bus leaves at dawn.
      - remember: The glacier path is closed.
      - forget: path is closed
      - {remember: The glacier guide carries flares., in: shared}
      - call: POST /v1/atomic-memory/search  # a plain search keeps its bar
        body: {scope_id: $scope, query: glacier yak emu}
        expect: {hits: []}
evaluation:
  probes:
    - id: one-word-of-three
      query: glacier yak emu
      expected_context: [sleeps twelve, carries flares]
      forbidden_context: &never [valley bus, strangers, path is closed]
    - id: one-good-hit
      query: glacier hut yak emu gnu
      expected_first: sleeps twelve
      expected_context: [carries flares]
      forbidden_context: *never
