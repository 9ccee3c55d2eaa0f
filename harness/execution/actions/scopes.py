"""Further Scopes, and what they share."""

from harness.catalog.actions.scopes import NewScope, Share
from harness.catalog.actions.values import Kept
from harness.execution.actions.performer import Performer
from harness.system.answers import NamedScope, ScopeSettings
from harness.system.client import new_scope


def scope(action: NewScope, by: Performer) -> None:
    request = new_scope(f"{action.scope}, beside {by.scope.id}") | {
        "parent_scope_id": action.parent and by.names[action.parent].value,
        "context_references": [by.names[name].value for name in action.shares],
    }
    with by.gateway.client.scope_creation:
        scope_id = by.write(NamedScope, "POST", "/v1/scopes", request).scope_id
    by.names[action.scope] = Kept(scope_id)
    by.scope.named[action.scope] = by.scope.other(scope_id)


def share(action: Share, by: Performer) -> None:
    path = f"/v1/scopes/{by.scope.id}"
    settings = by.gateway.client.read(ScopeSettings, "GET", path).model_dump()
    shared = [by.names[name].value for name in action.share]
    by.write(NamedScope, "PUT", path, settings | {"context_references": shared})
