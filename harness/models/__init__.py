"""The relay to real model providers, and the record of every model call."""
