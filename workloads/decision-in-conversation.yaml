# Plain speech in, an answer out, through the agent's model. Run it with --category live.
schema: powercontext.session-replay/v1
id: decision-in-conversation
categories: [live]
execution:
  max_steps: 6
  max_tokens: 256
sessions:
  - id: tell
    input: "Remember this decision: the invoice service keeps its queue in Redis."
    expected_memory: [Redis]
  - id: ask
    input: Where does the invoice service keep its queue?
    expected_context: [Redis]
    expected_answer: The invoice service keeps its queue in Redis.
evaluation:
  capture_events: true
  require_checkpoint: true
