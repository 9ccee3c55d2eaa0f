# A few facts of LoCoMo's conv-26, in our own words. It is one sample, and no benchmark score. LoCoMo is by Maharana
# et al., "Evaluating Very Long-Term Conversational Memory of LLM Agents", 2024.
schema: powercontext.e2e-task/v1
id: locomo-support-group
categories: [acceptance, sample]
dataset:
  path: tasks
  task_id: locomo-support-group
  checksum: 3b4e167ab18911c7ee52e4d9d32317d53d5d50990829e4d90728a6b29d13db98
execution:
  type: bub
  model: false
evaluation:
  expected_memory: [LGBTQ support group, 7 May 2023]
  probes:
    - id: date
      query: On what day did Caroline visit the support group?
      expected_context: [7 May 2023]
    - id: career
      query: Which career is Caroline weighing?
      expected_context: [counseling]
