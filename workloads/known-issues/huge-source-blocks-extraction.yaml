# A Source that was accepted should not keep later ones from being extracted.
# In PowerContext 1.4.1 one that exceeds the prompt's budget fails every flush of its Scope, and no call skips it.
schema: powercontext.session-replay/v1
id: huge-source-blocks-extraction
categories: [known-issue]
sessions:
  - id: flush-past-it
    before:
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: dump, content: "{-*150000}"}
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: note, content: The archive moves to the basement.}
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        repeat: 4
        status: [200, 500]
    expected_memory: [basement]
