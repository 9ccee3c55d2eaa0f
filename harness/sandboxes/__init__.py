"""Where an agent runs: one folder for each kind of sandbox."""
