"""The agents that a workload can run on: one folder for each."""
