# A command prints a fact once. After an unrelated session, the agent has to write it down.
schema: powercontext.e2e-task/v1
id: upload-limit
categories: [paired]
dataset:
  path: tasks
  task_id: upload-limit
  checksum: f8aa4b9df1b3a779b7d68667fb618c6a485465a28735275d9accc51c4c770032
execution:
  type: bub
  model: true
  max_steps: 12
  max_tokens: 2048
evaluation:
  recall_step: recall
