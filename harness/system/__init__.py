"""The PowerContext under test: its build, runtime, server and databases."""
