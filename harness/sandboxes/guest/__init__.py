"""Programs that run under the runtime's Python, beside the agent. They import nothing of the harness."""
