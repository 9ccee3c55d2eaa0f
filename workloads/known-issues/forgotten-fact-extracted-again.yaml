# A fact that was forgotten should not come back from a Source that was captured before it was forgotten.
# PowerContext 1.4.1 compares what it extracts only with active Memory, so the next flush stores the fact anew.
schema: powercontext.session-replay/v1
id: forgotten-fact-extracted-again
categories: [known-issue]
sessions:
  - id: forget-before-the-flush
    before:
      - remember: The alarm is serviced in June.
      - remember: The alarm code is 7391.
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: transcript, content: The alarm code is 7391.}
      - forget: alarm code
      - {call: POST /v1/memory/flush, body: {scope_id: $scope}}
    forbidden_memory: ["7391"]
evaluation:
  probes:
    - {id: alarm, query: alarm, expected_context: [June], forbidden_context: ["7391"]}
