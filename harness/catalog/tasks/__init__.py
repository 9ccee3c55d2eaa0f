"""Harbor tasks on disk and in a registry."""
