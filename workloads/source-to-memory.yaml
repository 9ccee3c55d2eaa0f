# Grounding: Sources are flushed, and each extracted Memory cites the one that it came from. Needs a generation model.
schema: powercontext.session-replay/v1
id: source-to-memory
categories: [acceptance, generation]
sessions:
  - id: ask
    before:
      - capture: The on-call rotation changes every Tuesday at noon.
      - capture: The incident channel is archived after ninety days. The postmortem template lives in the Kraków wiki.
    input: ",powercontext.context query='When does the on-call rotation change?'"
    expected_context: [Tuesday]
evaluation:
  capture_events: true
  require_checkpoint: true
  probes:
    - id: last-sentence
      query: Where is the postmortem template?
      expected_context: [Kraków]
  thresholds:
    capture_coverage: 1
    groundedness: 1
