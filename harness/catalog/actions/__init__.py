"""What a session's `before` can do. Each action is a class here, and a function in `execution/actions/`."""
