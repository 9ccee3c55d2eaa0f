# A job of three sessions and 28 shell calls. Nothing is stored on purpose: Memory must come from captured events.
# The task's verifier grades the ledger, and that reward has no part in the verdict.
schema: powercontext.e2e-task/v1
id: ledger-repair
categories: [long-horizon]
dataset:
  path: tasks
  task_id: ledger-repair
  checksum: a3984320dab36cee08556e0f5f1792d08f7019f726370e612a034ffe85350793
execution:
  type: bub
  model: true
  max_steps: 40
evaluation:
  capture_events: true
  checkpoint_every_events: 5
  require_checkpoint: true
  probes:
    - id: defect
      query: Which invoice does the January export list twice?
      expected_context: [1002]
    - id: correction
      query: What does the bank statement put the invoice at?
      expected_context: [5800]
    - id: result
      query: At what total does the quarter close?
      expected_context: [71965]
  thresholds:
    capture_coverage: 0.9
    groundedness: 0.8
    probe_coverage: 2/3
