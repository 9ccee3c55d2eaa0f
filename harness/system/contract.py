"""Requests that every PowerContext must take. Refusing one breaks its contract."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

_MAX_TEXT_BYTES = 8192


def _fits(text: str) -> str:
    if len(text.encode()) > _MAX_TEXT_BYTES or not text.strip() or not "".join(text.split()).isprintable():
        raise ValueError("may be refused")
    return text


type _Text = Annotated[str, AfterValidator(_fits)]
type _Word = Annotated[str, Field(pattern=r"^[\w:.-]{1,100}$")]


class _InScope(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    scope_id: _Word


class _Remember(_InScope):
    kind: _Word
    text: _Text


class _Prepare(_InScope):
    query: _Text
    max_bytes: int = Field(default=8000, ge=512, le=32768)


class _Search(_InScope):
    query: _Text
    limit: int = Field(default=10, ge=1, le=20)


class _Capture(_InScope):
    source_id: _Word
    content: _Text
    metadata: dict[_Word, _Word | int] = {}


_REQUESTS: dict[str, type[BaseModel]] = {
    "/v1/context/prepare": _Prepare,
    "/v1/memory/flush": _InScope,
    "/v1/memory/remember": _Remember,
    "/v1/memory/search": _Search,
    "/v1/sources/content": _Capture,
}


def is_plainly_valid(path: str, body: Any) -> bool:
    """False wherever there is doubt. The plugin's client also sends the defaults of what it was not given."""
    if path not in _REQUESTS or not isinstance(body, dict):
        return False
    try:
        _REQUESTS[path].model_validate({name: value for name, value in body.items() if not _is_default(value)})
    except ValidationError:
        return False
    return True


def _is_default(value: Any) -> bool:
    return value is None or value is False or value == "auto"
