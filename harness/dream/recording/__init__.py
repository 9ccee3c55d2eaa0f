"""Runs Dream on a real server and records it. A change to this package makes every bundle stale."""
