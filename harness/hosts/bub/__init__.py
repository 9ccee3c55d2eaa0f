"""Bub, with PowerContext's official plugin."""
