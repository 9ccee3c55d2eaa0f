"""The default sandbox, which needs no daemon, image or root."""
