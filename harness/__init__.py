"""Checks whether a PowerContext build remembers what an agent told it, and where a fact was lost."""
