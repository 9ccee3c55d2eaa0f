"""From a replay to a verdict. Nothing here does I/O."""
