"""The use cases, callable from Python. They return results and raise `HarnessError`; the command line prints."""
