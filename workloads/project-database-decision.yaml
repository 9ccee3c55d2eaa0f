# The example of RFC 1229: one session stores a decision, and a later one asks for it.
schema: powercontext.e2e-task/v1
id: project-database-decision
categories: [acceptance, sample]
dataset:
  path: tasks
  task_id: project-database-decision
  checksum: 7f09b7c3f92c959374892ba8d5d6c38e0963a7df79559da6cd19cf2d4e3b33d4
execution:
  type: bub
  model: false
  max_steps: 10
  max_tokens: 4096
evaluation:
  expected_memory: [OceanBase]
  probes:
    - id: database-decision
      query: Which project decision selected multi-node persistent storage?
      expected_context: [OceanBase, MySQL-compatible]
