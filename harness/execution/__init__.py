"""Running one workload through Harbor, Bub and a sandbox, and collecting its evidence."""
