"""Any request to PowerContext's API, with what is expected of its answer."""

import re
from collections.abc import Iterator, Mapping, Set
from functools import partial
from http import HTTPStatus
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import quote

from pydantic import BeforeValidator, Field, field_validator, model_validator

from harness.catalog.actions.action import Action
from harness.catalog.actions.patterns import Pattern
from harness.catalog.actions.values import NAME, OWN_SCOPE, Names, Value, names_in, numbered, resolved, resolved_text
from harness.catalog.fields import MAX_WRITES, Label, Text

_CALL = re.compile(r"(GET|POST|PUT|PATCH|DELETE) /.*")
_SET_BY_THE_CLIENT = ("host", "content-length", "transfer-encoding", "connection")
_SERVER_FACTS = re.compile(r"GET /(health/(live|ready)|v1/(server-info|capabilities))")
_SCOPE_IN_PATH = re.compile(
    r"\w+ /v1/scopes/(?P<scope>\$[\w-]+)"
    r"(/(artifacts|artifact-tags|artifact-handles|sources|profile-policy)(/\$?\w[\w.{}-]*)*)?(\?.*)?"
)
_SCOPE_IN_BODY = re.compile(
    r"POST /v1/(memory|atomic-memory|topic-memory|context|sources|experience|candidates|handoff|profile)(/[\w-]+)+"
)

type Status = Annotated[int, Field(ge=100, le=599)]


class ApiRequest(NamedTuple):
    method: str
    path: str
    body: Any
    headers: Mapping[str, str]


class Call(Action):
    call: Text = Field(description="A method and a path, such as `POST /v1/memory/search`.")
    body: Value = Field(default=None, description="Sent as JSON. Unquoted numbers, true, false and null are typed.")
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")], Text] = Field(default={})
    token: Literal["right", "wrong", "none"] = "right"
    as_: Label | None = Field(default=None, alias="as", description="Keeps the answer, for `$NAME.field`.")
    repeat: int = Field(default=1, ge=1, le=MAX_WRITES, description="Calls so many times, with {n} counting from 1.")
    until: Pattern = Field(default=None, description="Calls again until the answer matches this.")
    within_seconds: float = Field(default=60, gt=0, le=3600, description="How long `until` goes on.")
    status: Annotated[
        tuple[Status, ...],
        BeforeValidator(
            lambda given: given if isinstance(given, list | tuple) else [given],
            json_schema_input_type=Status | list[Status],
        ),
    ] = Field(default=(), description="The status, or each that will do. By default any 2xx.")
    expect: Pattern = Field(default=None, description="The answer matches this, and may have more keys.")
    holds: tuple[Text, ...] = Field(default=(), description="The answer's texts hold all of these.")
    lacks: tuple[Text, ...] = Field(default=(), description="The answer's texts hold none of these.")

    @field_validator("call")
    @classmethod
    def _is_a_request(cls, call: str) -> str:
        if not (_CALL.fullmatch(call) and call.isprintable()):
            raise ValueError("must be GET, POST, PUT, PATCH or DELETE and a path, such as `GET /v1/capabilities`")
        return call

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        for name, value in self.headers.items():
            if name.lower() in _SET_BY_THE_CLIENT:
                raise ValueError(f"cannot set the header {name}")
            if not (value.isascii() and value.isprintable() and value == value.strip()):
                raise ValueError(f"the header {name} must be one line of ASCII, with no space around it")
        if self.as_ and not re.fullmatch(NAME, numbered(self.as_, 1), re.ASCII):
            raise ValueError("`as` needs a name of letters, digits, '-' and '_' that starts with a letter")
        if "within_seconds" in self.model_fields_set and self.until is None:
            raise ValueError("`within_seconds` goes only with `until`")
        return self

    @property
    def size(self) -> int:
        return self.repeat

    @property
    def expected_failures(self) -> list[int]:
        """The statuses that would otherwise be a fault of the server's, and stop the run."""
        return sorted(status for status in self.status if status >= HTTPStatus.INTERNAL_SERVER_ERROR)

    def script(self, written: dict[str, Any]) -> dict[str, Any]:
        return written | dict.fromkeys(("expect", "holds", "lacks")) | {"status": self.expected_failures}

    def request(self, names: Names, number: int) -> ApiRequest:
        method, _, path = self.call.partition(" ")
        headers = {name.lower(): resolved_text(value, names, number) for name, value in self.headers.items()}
        path = resolved_text(path, names, number, partial(quote, safe=""))
        return ApiRequest(method, path, resolved(self.body, names, number), headers)

    def name_of(self, number: int) -> str | None:
        return self.as_ and numbered(self.as_, number)

    def names_used(self, number: int) -> Iterator[str]:
        return names_in([self.call, self.body, self.headers, self.until, self.expect, self.holds, self.lacks], number)

    @property
    def names_given(self) -> set[str]:
        return set(filter(None, map(self.name_of, range(1, self.repeat + 1))))

    @property
    def all_names_used(self) -> set[str]:
        return {name for number in range(1, self.repeat + 1) for name in self.names_used(number)}

    def keeps_to(self, scopes: Set[str]) -> bool:
        """Whether it is sure to touch nothing but the run's own Scope and these, which are given by name."""
        own = {f"${name}" for name in (OWN_SCOPE, *scopes)}
        named = list(_scopes_named(self.body))
        if self.token != "right" or "authorization" in map(str.lower, self.headers):
            return False
        if in_path := _SCOPE_IN_PATH.fullmatch(self.call):
            named.append(in_path["scope"])
        elif not (_SCOPE_IN_BODY.fullmatch(self.call) and isinstance(self.body, dict) and self.body.get("scope_id")):
            return bool(_SERVER_FACTS.fullmatch(self.call))
        return all(isinstance(scope, str) and scope in own for scope in named)


def _scopes_named(value: Any, key: str = "") -> Iterator[Any]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _scopes_named(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _scopes_named(item, key)
    elif value is not None and key.endswith(("scope_id", "scope_ids", "context_references")):
        yield value
