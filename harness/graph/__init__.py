"""Targets, their freshness, and running the stale ones on doit."""
