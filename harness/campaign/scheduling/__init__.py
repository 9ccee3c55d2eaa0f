"""The scheduler, which does the runs, turns and analysis jobs that the store says are due."""
