"""The databases that a private server can run on."""
