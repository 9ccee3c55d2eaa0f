# A kill amid writes loses none that was answered and leaves none half done, and the next flush extracts what waited.
schema: powercontext.session-replay/v1
id: writes-beside-a-kill
categories: [acceptance, races, restarts, generation]
sessions:
  - id: kill
    before:
      - {remember: "Silo {n} holds barley.", repeat: 2}
      - {capture: The weighbridge is closed., then_flush: false}
      - together:
          - {remember: "Trailer {n} is loaded.", repeat: 4}
          - {merge: [Silo 1, Silo 2], into: Each silo holds barley.}
          - flush: once
          - restart: kill
  - id: go-on
    before:
      - flush: all
      - remember: The dryer is running.
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: weighbridge}
        expect: {hits: [{memory: {text: The weighbridge is closed.}}]}
    query: silo
    expected_context: [barley]
    expected_memory: [dryer]
