"""What the hooks have in the place of a mutable dataclass.

Importing `dataclasses` and building a briefing's classes with it takes as long as Python's start.
"""

from typing import Any, ClassVar, Self, dataclass_transform


@dataclass_transform(kw_only_default=True)
class Record:
    """Named fields that can change. Each record gets its own copy of a default list or dict.

    `_field_defaults` and `_replace` are as in a `NamedTuple`, which we use where nothing changes.
    """

    _field_defaults: ClassVar[dict[str, Any]]
    _required: ClassVar[set[str]]
    _containers: ClassVar[list[str]]

    def __init_subclass__(cls) -> None:
        members = vars(cls)
        defaults = {name: members[name] for name in cls.__annotations__ if name in members}
        cls._field_defaults = defaults
        cls._required = cls.__annotations__.keys() - defaults
        cls._containers = [name for name in defaults if type(defaults[name]) in (list, dict)]

    def __init__(self, **values: Any) -> None:
        if unknown := values.keys() - type(self).__annotations__:
            raise TypeError(f"a {type(self).__name__} has no {min(unknown)}")
        if missing := self._required.difference(values):
            raise TypeError(f"a {type(self).__name__} needs its {min(missing)}")
        for name in self._containers:
            if name not in values:
                values[name] = self._field_defaults[name].copy()
        vars(self).update(values)

    def _replace(self, **changes: Any) -> Self:
        """A shallow copy, with some fields changed."""
        return type(self)(**vars(self) | changes)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values() == other._values()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._values()})"

    def _values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).__annotations__}
