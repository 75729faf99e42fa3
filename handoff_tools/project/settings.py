"""The text and the values of `conductor/continuity.toml`. `trust.py` decides which of them hold."""

import json
import re
from dataclasses import dataclass, fields, replace
from typing import Any

from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.files import Json

SHARES = ("all", "manual", "none")
LONGEST_DAYS = 36_500

TEMPLATE = """\
# Settings for continuity. Each line shows its default.

# Which handoffs are also committed on the current branch: "all", "manual" or "none".
# The default is "manual" with a remote, and otherwise every handoff that holds no conversation.
# share = "manual"

# ledger = "conductor/sessions/active/LEDGER.md"
# stale_after_hours = 24
# max_age_days = 30

# Whether copies of uncommitted files are kept in git, for `continuity work restore`.
# keep_work = false

# Regular expressions for secrets, beyond the built-in ones.
# redact = []
"""


@dataclass(frozen=True)
class Settings:
    """Checked settings. An empty `ledger` or `share` leaves the choice to the project."""

    ledger: str = ""
    share: str = ""
    stale_after_hours: float = 24
    max_age_days: float = 30
    redact: tuple[str, ...] = ()
    keep_work: bool = False


def values_in(text: str, source: str) -> Json:
    """The checked values of a settings file."""
    return checked(_parse(text, source), source)


def under_flags(values: Json, flags: Json) -> Settings:
    """A flag beats the file, and the file beats the default."""
    given = checked({k: v for k, v in flags.items() if v is not None}, "the command line")
    patterns = (*values.get("redact", ()), *given.get("redact", ()))
    return replace(Settings(**(values | given)), redact=patterns)


def setting_in_words(key: str, value: Any) -> str:
    """A value as its file would give it."""
    return f"the default `{key}`" if value is None else f"`{key} = {json.dumps(value)}`"


def with_values(text: str, values: Json) -> str:
    """The text of a settings file with these keys set, and its other lines as they were."""
    for key, value in values.items():
        line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
        old = re.search(rf"(?m)^[ \t]*{key}[ \t]*=[^\r\n]*", text)
        if old := old or re.search(rf"(?m)^# {key} =[^\r\n]*", text):
            text = text[: old.start()] + line + text[old.end() :]
        else:
            text += ("\n" if text and not text.endswith("\n") else "") + line + "\n"
    return text


def _parse(text: str, path: str) -> Json:
    if not re.search(r"(?m)^[ \t]*[^#\s]", text):  # as `init` writes it; tomllib is slow to import
        return {}
    import tomllib

    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ContinuityError(f"{path} is not valid TOML: {error}. Correct that line.") from error


def checked(values: Json, source: str) -> Json:
    """Values in their one form. Raises ContinuityError for a bad one."""
    try:
        return {key: _value(key, value) for key, value in values.items()}
    except ValueError as error:
        raise ContinuityError(f"Bad setting in {source}: {error}. Correct or remove it.") from error


def _value(key: str, value: Any) -> Any:
    match key:
        case "share" if str(value).lower() in SHARES:
            return value.lower()
        case "share":
            raise ValueError(f"share must be all, manual or none, not {value!r}")
        case "ledger" if isinstance(value, str) and value and "\0" not in value:
            return value
        case "ledger":
            raise ValueError("ledger must be the path of a file")
        case "stale_after_hours" | "max_age_days":
            if type(value) not in (int, float) or not 0 <= value <= LONGEST_DAYS * 24:
                raise ValueError(f"{key} must be a number, zero or more, not {value!r}")
            return min(value, LONGEST_DAYS) if key == "max_age_days" else value
        case "keep_work" if isinstance(value, bool):
            return value
        case "keep_work":
            raise ValueError(f"keep_work must be true or false, not {value!r}")
        case "redact":
            return list(map(_pattern, value if isinstance(value, list) else [value]))
    known = ", ".join(field.name for field in fields(Settings))
    raise ValueError(f"{key!r} is not one of {known}")


def _pattern(value: Any) -> str:
    try:
        return str(re.compile(value).pattern)
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"redact holds {value!r}, which is not a regular expression") from error
