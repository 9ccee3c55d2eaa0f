# The plugin's size and assembly settings shape both the context that it injects and the one that its tool fetches.
schema: powercontext.session-replay/v1
id: plugin-size-and-assembly
categories: [acceptance, plugin]
execution: {model: scripted}
plugin:
  settings:
    MAX_BYTES: 1200
    CONTEXT_ASSEMBLY: '{"sections": [{"family": "profile", "limit": 1}]}'
sessions:
  - id: chat
    before:
      - remember: Guests drink cider.
      # Only an assembly brings in a Profile. The default size would hold all of this one.
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: profile, content: {content: "Ines likes mint tea. {fill 1500} She avoids liquorice."}}
    turns:
      - input: Without looking it up, what do guests drink?
        expected_output: [mint tea]
        forbidden_output: [liquorice, cider]
      - ask: What do guests drink?
        expected_output: [mint tea]
        forbidden_output: [liquorice, cider]
