"""The campaign store: its tables, the states of their rows, and what reads and changes them."""
