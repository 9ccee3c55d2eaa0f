"""The mistakes in a workload that show without running it."""
