"""Edits to JSON that splice text. Comments and layout stay, and `remove` undoes `append`."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = r'(?s)"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*.*?(?:\*/|\Z)|\A\ufeff)'


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def without_comments(text: str) -> str:
    """`text` with spaces in the place of its comments, so that every position stays."""
    return re.sub(_STRING_OR_COMMENT, lambda m: " " * len(m[0]) if m[1] else m[0], text)


def append(text: str, path: list[str], value: Any) -> str:
    """Add `value` to the list at `path`, which is made if need be."""
    plain = without_comments(text)
    start = _skip(plain, 0)
    depth = 0
    while depth < len(path) and (found := _find(plain, start, path[depth])):
        start = found.value
        depth = depth + 1
    if plain[start] != ("[" if depth == len(path) else "{"):
        raise ValueError(f"`{'.'.join(path[:depth])}` is of the wrong type")
    for number, key in enumerate(reversed(path[depth:])):
        value = {key: value if number else [value]}
    indent = re.search(r"(?m)^[ \t]+(?=\")", plain)
    step = indent[0] if indent else "  "
    written = json.dumps(value, indent=step, ensure_ascii=False)
    lines = (
        written.split("\n")
        if depth == len(path)
        else [x[len(step) :] for x in written.split("\n")[1:-1]]
    )
    line_end = "\r\n" if "\r\n" in text else "\n"
    new = "".join(f"{line_end}{step * (depth + 1)}{line}" for line in lines)
    if members := _members(plain, start):
        return f"{text[: members[-1].end]},{new}{text[members[-1].end :]}"
    return f"{text[: start + 1]}{new}{line_end}{step * depth}{text[start + 1 :]}"


def remove(text: str, path: list[Any]) -> str:
    """Take out the member at `path`."""
    plain = without_comments(text)
    start = _skip(plain, 0)
    for key in path[:-1]:
        start = (_find(plain, start, key) or _Member(key, 0, 0, 0)).value
    members = _members(plain, start)
    number = max(n for n, member in enumerate(members) if member.key == path[-1])
    member = members[number]
    before = len(text[: member.start].rstrip())
    if plain[before - 1].isspace():  # a comment stands before it, and needs its line's end
        before = member.start
    if len(members) == 1:
        return text[:before] + re.sub(r"\A\r?\n[ \t]*", "", text[member.end :])
    if number:
        comma = plain.rindex(",", 0, member.start)
        return text[:comma] + text[comma + 1 : before] + text[member.end :]
    comma = plain.index(",", member.end)
    return text[:before] + text[member.end : comma] + text[comma + 1 :]


def _find(plain: str, start: int, key: str | int) -> _Member | None:
    return next((member for member in reversed(_members(plain, start)) if member.key == key), None)


def _members(plain: str, start: int) -> list[_Member]:
    """Those of the object or list that opens at `start`."""
    found: list[_Member] = []
    decoder = json.JSONDecoder()
    position = _skip(plain, start + 1)
    while plain[start] in "[{" and plain[position] not in "]}":
        key = len(found)
        value = position
        if plain[start] == "{":
            key, after = decoder.raw_decode(plain, position)
            value = _skip(plain, plain.index(":", after) + 1)
        found.append(_Member(key, position, value, end := decoder.raw_decode(plain, value)[1]))
        position = _skip(plain, end)
        if plain[position] == ",":
            position = _skip(plain, position + 1)
    return found


def _skip(plain: str, position: int) -> int:
    while plain[position].isspace():
        position += 1
    return position
