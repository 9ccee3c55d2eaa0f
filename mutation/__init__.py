"""Measures the catalog by the bugs that it finds in PowerContext's own source. See docs/mutation.md."""
