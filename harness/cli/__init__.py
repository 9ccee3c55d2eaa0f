"""The command line, for `powercontext-e2e` and for `doit`. It parses and prints, and `commands` does the work."""
