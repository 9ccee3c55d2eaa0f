"""What the scripted models have to know of an agent. Its host supplies that."""

from typing import Protocol


class AgentStyle(Protocol):
    shell_tool: str
    """Takes `command`."""
    remember_tool: str
    """Takes `text` and `kind`."""
    context_tool: str
    """Takes `query`."""

    def without_header(self, message: str) -> str:
        """What the user wrote, without what the agent puts around it."""

    def said_in(self, source: str) -> str:
        """What a user or a shell command said in a Source, which may be an event that the plugin captured."""
