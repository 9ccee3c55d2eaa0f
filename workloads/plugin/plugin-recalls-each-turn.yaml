# On each turn, the plugin gives the model a fresh context for the newest message.
# The agent may not use a tool, so it knows only what the plugin injects.
schema: powercontext.session-replay/v1
id: plugin-recalls-each-turn
categories: [acceptance, plugin]
execution: {model: scripted}
server: {embeddings: scripted}  # Bub's message header dilutes a query's keywords
sessions:
  - id: chat
    before:
      - remember: The head office is in Porto.
      - remember: The night ferry leaves from pier nine.
      - neighbour: The head office is in Tartu.
    turns:
      - input: Without looking it up, where is the head office?
        expected_output: [Porto]
        forbidden_output: [pier nine, Tartu]
      - input: Without looking it up, where does the night ferry leave?
        expected_output: [pier nine]
        forbidden_output: [Porto]
      - before:
          - revise: {old: pier nine, new: pier twelve}
        input: Without looking it up, where does the night ferry leave?
        expected_output: [pier twelve]
        forbidden_output: [pier nine]
      # The answer comes from a second model call, after a tool's result.
      - input: Without looking it up, where is the head office? Write the answer to office
        expected_output: [Porto]
      - before:
          - forget: Porto
        input: Without looking it up, where is the head office?
        expected_output: [I do not know]
  - id: nothing-is-captured-unasked
    before:
      - call: GET /v1/scopes/$scope/sources
        lacks: [user_prompt, llm_result, tool_result]
