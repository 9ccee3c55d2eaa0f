# A 24-hour window, played in one minute. With `time_scale: 1` it watches a real day.
schema: powercontext.campaign/v1
id: day-in-a-minute
window: 24h
time_scale: 1440
plan:
  - {workload: project-database-decision, at: 0h, every: 2h, count: 12, capability: recall}
  - {workload: source-to-memory, at: 1h, every: 4h, count: 6, capability: extraction}
