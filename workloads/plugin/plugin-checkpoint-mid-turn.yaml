# A checkpoint makes Memory of a turn's events while it runs, and the next model call is given that Memory.
schema: powercontext.session-replay/v1
id: plugin-checkpoint-mid-turn
categories: [acceptance, plugin, generation]
execution: {model: scripted}
server: {embeddings: scripted}  # Bub's message header dilutes a query's keywords
sessions:
  - id: work
    # The prompt, the model's call of a tool and its result are three events. The model answers after those.
    input: The kiln door is red. Without looking it up, how is the kiln door? Write the answer to door
    forbidden_output: [I do not know]
    expected_memory: [The kiln door is red.]
evaluation:
  capture_events: true
  checkpoint_every_events: 3
  thresholds: {minimum_in_run_contexts: 1}
