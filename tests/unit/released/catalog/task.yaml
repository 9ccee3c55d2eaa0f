schema: powercontext.e2e-task/v1
id: task
categories:
- acceptance
dataset:
  path: tasks
  task_id: task
  checksum: 57e07b8ec0e9ce03470e3068d0dae120e2e850e46b86263ec4a08cb59c251a38
execution:
  type: bub
  model: false
evaluation:
  probes:
  - id: p
    query: Where is the queue?
