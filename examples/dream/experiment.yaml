# Is a second Dream attempt better than the first? Any change to these values makes a new experiment.
schema: powercontext.dream-experiment/v1
id: second-attempt
# fixtures: my-fixtures   # a folder beside this file; without it, the built-in fixtures
workloads:
  refine-migration: experimental
  create-from-memory: experimental
  missing-outcome: experimental
  preference-only: baseline
second_attempt: always
budget:
  max_proposal_attempts: 7
  max_model_calls: 14
  max_input_tokens: 200000
  max_output_tokens: 20000
  max_wall_time_ms: 1200000
  max_concurrency: 1
review:
  lowest_score: 1
  highest_score: 5
  reviewers: 2
minimum_effect:
  quality: 0.5
  cost_reduction: 0.2
  pairs: 2 # enough for an example; a real experiment needs many more
