"""From many verdicts to tallies, statistics and comparisons. Nothing here does I/O."""
