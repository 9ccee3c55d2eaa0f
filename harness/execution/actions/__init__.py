"""Performs the actions that `catalog/actions/` defines."""
