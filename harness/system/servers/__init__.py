"""The servers that the harness starts for itself."""
