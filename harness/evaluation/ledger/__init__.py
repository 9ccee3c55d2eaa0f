"""What PowerContext should hold after each call that a run recorded. No I/O."""
