# A long task from Terminal-Bench 2.0, downloaded from Harbor's registry on first use. It needs Docker and a model.
# The task's own reward is diagnostic: what counts is whether the agent's work became Memory that can be recalled.
schema: powercontext.e2e-task/v1
id: terminal-bench-db-wal-recovery
categories: [terminal-bench]
dataset:
  name: terminal-bench
  version: "2.0"
  task_id: db-wal-recovery
  checksum: 01f470c86f3a1f7ce4d91bdf0aaaa89fa96a4124ac48617990e2735b5291913a
execution:
  model: true
  max_steps: 200
  max_tokens: 16384
evaluation:
  capture_events: true
  require_checkpoint: true
  probes:
    - id: database
      query: Which rows could be read from the SQLite database at first?
    - id: log
      query: What was wrong with the write-ahead log, and what was tried on it?
    - id: result
      query: Which records were written to recovered.json in the end?
  thresholds:
    capture_coverage: 0.9
    groundedness: 0.8
    probe_coverage: 2/3
