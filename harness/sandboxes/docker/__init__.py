"""The sandbox for tasks that need a container."""
