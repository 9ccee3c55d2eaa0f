"""Further Scopes of a run, and what they share."""

from collections.abc import Iterator

from pydantic import Field

from harness.catalog.actions.action import Action, InScope, ScopeName


class NewScope(Action):
    scope: ScopeName = Field(description="Creates a Scope, whose ID is then `$NAME`.")
    parent: ScopeName | None = Field(default=None, description="The Scope that it is nested in.")
    shares: tuple[ScopeName, ...] = Field(default=(), description="The Scopes that its contexts also draw on.")

    def scopes_used(self) -> Iterator[str]:
        return filter(None, (self.parent, *self.shares))


class Share(InScope):
    share: tuple[ScopeName, ...] = Field(description="From now on, contexts also draw on just these Scopes.")

    def scopes_used(self) -> Iterator[str]:
        yield from (self.in_, *self.share)
