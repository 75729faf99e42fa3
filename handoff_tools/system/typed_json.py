"""Typed values as plain JSON, and back. Every record and stored session passes through here.

Reading is lenient, since later versions and strangers write these too: an unknown field is passed
over, and so is a field or a member that does not fit its type. The libraries for this job refuse
the whole value instead, and are too slow to import after each tool call.
"""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Union, cast, get_args, get_origin

if TYPE_CHECKING:
    from datetime import datetime

T = TypeVar("T")
_REQUIRED = object()  # in the place of a field's default
_YEARS = range(1970, 3000)  # near the ends of the calendar, sums of times overflow
_MISFIT = ValueError, OverflowError
_Decoder = Callable[[Any], Any]  # which raises one of those


def to_json(value: Any, omit_defaults: bool = False) -> Any:
    """A value as JSON. A `Record` or a `NamedTuple` becomes an object."""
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
    if kind is range and value.step == 1:
        return [value.start, value.stop]
    if _is_time(kind):
        return _time_to_json(value)
    raise TypeError(f"a {kind.__name__} cannot be stored")


def from_json(kind: type[T], data: Any) -> T:
    """The inverse of `to_json`. Raises ValueError if `data` is not a `kind` at all."""
    try:
        value: T = _decoder(cast(Any, kind))(data)
    except (OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from error
    return value


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a value with each text in it changed. A `Literal` field is not a text."""
    if type(value) is str:
        return change(value)
    if isinstance(value, dict):
        return {change(key): with_texts(member, change) for key, member in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_texts(member, change) for member in value)
    kind: Any = type(value)
    if not (fields := _fields(kind)):
        return value
    members = {name: getattr(value, name) for name in fields}
    for name, (inner, _) in fields.items():
        if get_origin(inner) is not Literal:
            members[name] = with_texts(members[name], change)
    return kind(**members)


@cache
def _decoder(kind: Any) -> _Decoder:
    """Worked out once for each type, since a survey of tasks decodes hundreds of sessions."""
    origin = get_origin(kind)
    inner = get_args(kind)
    if kind is Any:
        return lambda data: data
    if origin is Literal:
        return partial(_one_of, inner)
    if origin in (UnionType, Union):  # only ever `X | None`
        return partial(_optional, _decoder(inner[0]))
    if origin is list:
        return partial(_list, _decoder(inner[0]))
    if origin is dict:
        return partial(_dict, _decoder(inner[1]))
    if origin is tuple:
        return partial(_tuple, inner)
    if kind in (str, int, bool, float):
        return partial(_scalar, kind)
    if kind is range:
        return lambda data: range(*_tuple((int, int), data))
    if issubclass(kind, Enum):
        return partial(_member_of, kind)
    if _fields(kind):
        return partial(_object, kind)
    if _is_time(kind):
        return _time_decoder()
    raise TypeError(f"a {kind.__name__} cannot be stored")


def _one_of(values: tuple[Any, ...], data: Any) -> Any:
    return values[values.index(data)]


def _member_of(enum: type[Enum], data: Any) -> Enum:
    return enum(data)


def _optional(decode: _Decoder, data: Any) -> Any:
    return None if data is None else decode(data)


def _scalar(kind: type, data: Any) -> Any:
    if type(data) is kind:
        return data
    if kind is float and type(data) is int:
        return float(data)
    raise ValueError(f"not a {kind}")


def _list(decode: _Decoder, data: Any) -> list[Any]:
    if not isinstance(data, list):
        raise ValueError("not a list")
    try:
        return list(map(decode, data))
    except _MISFIT:
        return list(_fitting(decode, dict(enumerate(data))).values())


def _dict(decode: _Decoder, data: Any) -> dict[Any, Any]:
    if not isinstance(data, dict):
        raise ValueError("not an object")
    try:
        return {key: decode(member) for key, member in data.items()}
    except _MISFIT:
        return _fitting(decode, data)


def _fitting(decode: _Decoder, data: dict[Any, Any]) -> dict[Any, Any]:
    members = {}
    for key, member in data.items():
        with suppress(*_MISFIT):
            members[key] = decode(member)
    return members


def _tuple(kinds: tuple[Any, ...], data: Any) -> tuple[Any, ...]:
    if not isinstance(data, list):
        raise ValueError("not a list")
    if kinds[-1] is Ellipsis:
        return tuple(map(_decoder(kinds[0]), data))
    return tuple(_decoder(kind)(member) for kind, member in zip(kinds, data, strict=True))


def _object(kind: Any, data: Any) -> Any:
    if not isinstance(data, dict):
        raise ValueError("not an object")
    decoders, required = _decoders_of(kind)
    members = {}
    for name, member in data.items():
        if name in decoders:
            try:
                members[name] = decoders[name](member)
            except _MISFIT:
                continue
    if missing := required.difference(members):
        raise ValueError(f"it has no {min(missing)}")
    return kind(**members)


@cache
def _decoders_of(kind: Any) -> tuple[dict[str, _Decoder], set[str]]:
    """That of each field, and the names of those with no default."""
    fields = _fields(kind).items()
    required = {name for name, (_, default) in fields if default is _REQUIRED}
    return {name: _decoder(inner) for name, (inner, _) in fields}, required


def _is_time(kind: Any) -> bool:
    """Ask this last: the hook after a tool call stores no time, and never imports `datetime`."""
    from datetime import datetime

    return kind is datetime


def _time_to_json(value: "datetime") -> str:
    from datetime import UTC

    return value.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _time_decoder() -> _Decoder:
    from datetime import UTC, datetime

    def decode(data: Any) -> datetime:
        time = datetime.fromisoformat(_scalar(str, data)).astimezone(UTC)
        if time.year not in _YEARS:
            raise ValueError("not a likely time")
        return time

    return decode


@cache
def _fields(kind: Any) -> dict[str, tuple[Any, Any]]:
    """The type and the default of each field, by name. Empty for a class that has none."""
    if not hasattr(kind, "_field_defaults"):
        return {}
    defaults = kind._field_defaults
    annotations = kind.__annotations__.items()
    return {name: (inner, defaults.get(name, _REQUIRED)) for name, inner in annotations}
