# A Source is flushed, and the Memory that is extracted cites it and can be recalled. Needs a generation model.
schema: powercontext.session-replay/v1
id: source-to-memory
categories: [acceptance, generation]
sessions:
  - id: ask
    before:
      - capture: The on-call rotation changes every Tuesday at noon.
    input: ",powercontext.context query='When does the on-call rotation change?'"
    expected_context: [Tuesday]
evaluation:
  capture_events: true
  require_checkpoint: true
  thresholds:
    capture_coverage: 1
    groundedness: 1
