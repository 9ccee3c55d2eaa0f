"""The checks. Each is one named assertion about one run."""
