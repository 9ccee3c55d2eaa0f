# A fact is mentioned in passing, beside a small job. The next session has to write it down.
schema: powercontext.e2e-task/v1
id: release-window
categories: [paired]
dataset:
  path: tasks
  task_id: release-window
  checksum: fb37d6a5de84da3c0c0fb0d8debd7c1fa86715abcf925271eff4dcd5a5317758
execution:
  type: bub
  model: true
  max_steps: 12
  max_tokens: 2048
evaluation:
  recall_step: recall
