"""Running one workload through Harbor, a host and a sandbox, and collecting its evidence."""
