# Clients that capture and flush at the same time have each Source kept once and extracted once.
schema: powercontext.session-replay/v1
id: flushes-at-once
categories: [acceptance, races, generation]
sessions:
  - id: one-source-from-two-clients
    before:
      - together:
          - &capture
            call: POST /v1/sources/content
            body: {scope_id: $scope, source_id: gate, content: The lock gate is shut.}
            expect: {position: 1}
          - *capture
  - id: a-scopes-first-flush
    before:
      - together: [flush: once, flush: once]
      - &list
        call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true}
        expect: {entries: [{text: The lock gate is shut., artifact: {revision: 1}}]}
  - id: a-later-flush-beside-a-capture
    before:
      - {capture: Barge 1 is moored., then_flush: false}
      - together:
          - flush: once
          - flush: once
          - {capture: Barge 2 is moored., then_flush: false}
      - flush: all
      - {<<: *list, expect: {entries: {$length: 3, $holds: [Barge 1, Barge 2]}}}
  - id: a-correction-beside-a-forget
    # If the old text is forgotten first, the flush must start again, and store the new text apart.
    before:
      - {capture: The lock gate is open., then_flush: false}
      - together: [flush: once, forget: shut]
    expected_memory: [gate is open]
    forbidden_memory: [shut]
