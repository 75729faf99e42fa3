"""The last section of a handoff: its session, as JSON.

It has a heading of its own, at the end, because there a reader of format 2 passes it over. Under
"Context for Next Session" that would copy it into a ledger, and from there onto a branch.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from handoff_tools.handoffs.header import read_header
from handoff_tools.system.text import printable, unix_lines
from handoff_tools.system.typed_json import from_json, to_json, with_texts

if TYPE_CHECKING:
    from handoff_tools.sessions.session import Session

HEADING = "## Session Data"
_FIRST_FORMAT = 3  # that has this section
_OPENING = f"\n{HEADING}\n"
_FENCED = r"(?s)\s*```json\n(.*)\n```\s*"
_CLOSING = re.compile(r"(?m)^```[ \t]*$\n?")
_LINES = "lines"  # the one key of an object that stands for a text of several lines
# For a search: the fields whose keys are the words, and those whose values nobody has said.
_KEYED_BY_TEXT = "todos", "edits", "written", "passed_at"
_NOT_WORDS = {
    *("client", "id", "parent", "position", "ending", "process", "channel", "place", "kind"),
    *("refusal", "status", "began", "active", "subagents_active", "time", "start", "end"),
    "limit_resets",
}


class Parts(NamedTuple):
    """A text around its section of data. Only an edit by hand puts anything `after` that."""

    before: str
    data: str = ""
    after: str = ""

    @property
    def prose(self) -> str:
        """All but the data."""
        return self.before + self.after


def section_for(session: "Session") -> str:
    """The section that holds a session. A field with its default value is left out."""
    return _section({"session": to_json(session, omit_defaults=True)})


def split(text: str) -> Parts:
    """Find the section. In a ledger or another tool's handoff, such a heading is the user's own."""
    start = text.find(_OPENING)  # in ours, whatever a user wrote is quoted or escaped
    if start < 0 or read_header("", text).format < _FIRST_FORMAT:
        return Parts(text)
    closing = _CLOSING.search(text, start)
    end = closing.end() if closing else len(text)
    return Parts(text[:start], text[start:end], text[end:])


def session_in(section: str) -> "Session":
    """The inverse of `section_for`. Raises ValueError if the section has been damaged."""
    from handoff_tools.sessions.session import Session  # which a search does without

    return from_json(Session, _data_in(section).get("session"))


def words_in(section: str) -> str:
    """The texts in the section, without JSON's keys and escapes. A damaged one is given whole."""
    try:
        return printable("\n".join(_texts(_data_in(section))))
    except (ValueError, RecursionError):
        return section


def readable(content: bytes) -> bytes:
    """A handoff's file, followed by any text that JSON has escaped in it, for a search of both."""
    if HEADING.encode() not in content:
        return content
    section = split(unix_lines(content.decode(errors="replace"))).data
    return content + b"\n" + words_in(section).encode()


def redacted(text: str, redact: Callable[[str], str]) -> str:
    """A handoff with `redact` applied to its prose, and to each text of its session."""
    before, section, after = split(text)
    try:
        return redact(before) + _section(with_texts(_data_in(section), redact)) + redact(after)
    except (ValueError, RecursionError):
        return redact(text)


def _section(data: dict[str, Any]) -> str:
    text = json.dumps(_in_lines(data), indent=2, ensure_ascii=False)
    return f"{_OPENING}\n```json\n{text}\n```\n"


def _data_in(section: str) -> dict[str, Any]:
    fenced = re.fullmatch(_FENCED, section.removeprefix(_OPENING))
    try:
        data = json.loads(fenced[1], object_hook=_as_text) if fenced else None
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    if not isinstance(data, dict):
        raise ValueError("it holds no JSON object")
    return data


def _in_lines(value: Any) -> Any:
    """JSON in which each line of a text has a line of its own, for people and for grep."""
    if isinstance(value, dict):
        return {key: _in_lines(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_in_lines, value))
    if isinstance(value, str) and "\n" in value:
        return {_LINES: value.split("\n")}
    return value


def _as_text(members: dict[str, Any]) -> Any:
    lines = members.get(_LINES)
    is_text = len(members) == 1 and isinstance(lines, list)
    return "\n".join(map(str, members[_LINES])) if is_text else members


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for member in value:
            yield from _texts(member)
    elif isinstance(value, dict):
        for key, member in value.items():
            if key in _KEYED_BY_TEXT and isinstance(member, dict):
                yield from member
            elif key not in _NOT_WORDS:
                yield from _texts(member)
