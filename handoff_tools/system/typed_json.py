"""Typed values as plain JSON, and back. Every record and stored session passes through here.

Reading is lenient, since later versions and strangers write these too: an unknown field is passed
over, and so is a field or a member that does not fit its type. The libraries for this job refuse
the whole value instead, and are too slow to import after each tool call.
"""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

if TYPE_CHECKING:
    from datetime import datetime

T = TypeVar("T")
_REQUIRED = object()  # in the place of a field's default


@dataclass_transform(kw_only_default=True)
class Record:
    """A mutable dataclass, without the time that importing and applying `dataclasses` takes."""

    def __init__(self, **values: Any) -> None:
        for name, default in vars(type(self)).items():
            if type(default) in (list, dict) and not name.startswith("_"):
                setattr(self, name, default.copy())
        vars(self).update(values)


def to_json(value: Any, omit_defaults: bool = False) -> Any:
    """A value as JSON. A `Record`, a dataclass or a `NamedTuple` becomes an object."""
    if value is None or type(value) in (str, int, bool, float):
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {key: to_json(member, omit_defaults) for key, member in value.items()}
    kind: Any = type(value)
    if fields := _fields(kind):
        return {
            name: to_json(getattr(value, name), omit_defaults)
            for name, (_, default) in fields.items()
            if not (omit_defaults and getattr(value, name) == default)
        }
    if isinstance(value, list | tuple):
        return [each if type(each) is int else to_json(each, omit_defaults) for each in value]
    if _is_time(kind):
        return _time_to_json(value)
    raise TypeError(f"a {kind.__name__} cannot be stored")


def from_json(kind: type[T], data: Any) -> T:
    """The inverse of `to_json`. Raises ValueError if `data` is not a `kind` at all."""
    try:
        value: T = _value(kind, data)
    except (OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from error
    return value


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a value with each text in it changed. A `Literal` field is not a text."""
    if type(value) is str:
        return change(value)
    if isinstance(value, dict):
        return {change(key): with_texts(member, change) for key, member in value.items()}
    if isinstance(value, list):
        return [with_texts(member, change) for member in value]
    kind: Any = type(value)
    if not (fields := _fields(kind)):
        return value
    members = {name: getattr(value, name) for name in fields}
    for name, (inner, _) in fields.items():
        if get_origin(inner) is not Literal:
            members[name] = with_texts(members[name], change)
    return kind(**members)


def _value(kind: Any, data: Any) -> Any:
    if kind is Any or (type(data) is kind and kind is not dict):
        return data
    origin = get_origin(kind)
    inner = get_args(kind)
    if origin is Literal and data in inner:
        return data
    if origin in (UnionType, Union):  # only ever `X | None`
        return None if data is None and NoneType in inner else _value(inner[0], data)
    if origin is list and isinstance(data, list):
        return list(_members(inner[0], dict(enumerate(data))).values())
    if origin is dict and isinstance(data, dict):
        return _members(inner[1], data)
    if origin is tuple and isinstance(data, list):
        if inner[-1] is Ellipsis:
            return tuple(_value(inner[0], member) for member in data)
        return tuple(_value(*pair) for pair in zip(inner, data, strict=True))
    if kind is float and type(data) is int:
        return float(data)
    if origin is None and issubclass(kind, Enum):
        return kind(data)
    if origin is None and _fields(kind) and isinstance(data, dict):
        return _object(kind, data)
    if _is_time(kind) and isinstance(data, str):
        return _time_from_json(data)
    raise ValueError(f"not a {kind}")


def _is_time(kind: Any) -> bool:
    """Ask this last: the hook after a tool call stores no time, and never imports `datetime`."""
    from datetime import datetime

    return kind is datetime


def _time_to_json(value: "datetime") -> str:
    from datetime import UTC

    return value.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _time_from_json(text: str) -> "datetime":
    from datetime import UTC, datetime

    return datetime.fromisoformat(text).astimezone(UTC)


def _members(kind: Any, data: dict[Any, Any]) -> dict[Any, Any]:
    if all(type(member) is kind for member in data.values()):
        return data
    members = {}
    for key, member in data.items():
        with suppress(ValueError, OverflowError):
            members[key] = _value(kind, member)
    return members


def _object(kind: Any, data: dict[str, Any]) -> Any:
    members = {}
    for name, (inner, default) in _fields(kind).items():
        if name in data:
            with suppress(ValueError, OverflowError):
                members[name] = _value(inner, data[name])
        if default is _REQUIRED and name not in members:
            raise ValueError(f"it has no {name}")
    return kind(**members)


@cache
def _fields(kind: Any) -> dict[str, tuple[Any, Any]]:
    """The type and the default of each field, by name. Empty for a class that has none."""
    if hasattr(kind, "__dataclass_fields__"):
        fields = kind.__dataclass_fields__.items()
        return {name: (field.type, _default_of(kind, field)) for name, field in fields}
    if hasattr(kind, "_field_defaults"):
        defaults = kind._field_defaults
    elif issubclass(kind, Record):
        defaults = vars(kind)
    else:
        return {}
    annotations = kind.__annotations__.items()
    return {name: (inner, defaults.get(name, _REQUIRED)) for name, inner in annotations}


def _default_of(dataclass: Any, field: Any) -> Any:
    if callable(field.default_factory):
        return field.default_factory()
    return getattr(dataclass, field.name, _REQUIRED)
