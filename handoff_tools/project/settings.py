"""The text and the values of `conductor/continuity.toml`. `trust.py` decides which of them hold."""

import json
import re
from enum import StrEnum
from typing import Any, NamedTuple

from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import unix_lines
from handoff_tools.system.typed_json import to_json

Values = dict[str, Any]  # checked settings by key, as a file or the command line gives them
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


class Share(StrEnum):
    """Which handoffs are also committed on the branch."""

    ALL = "all"
    NO_CONVERSATION = "no-conversation"  # only ever the default, where there is no remote
    MANUAL = "manual"
    NONE = "none"


SHARES_TO_CHOOSE = Share.ALL, Share.MANUAL, Share.NONE


class Settings(NamedTuple):
    """Checked settings. No `ledger` or `share` leaves the choice to the project."""

    ledger: str = ""
    share: Share | None = None
    stale_after_hours: float = 24
    max_age_days: float = 30
    redact: tuple[str, ...] = ()
    keep_work: bool = False


def values_in(text: str, source: str) -> Values:
    """The checked values of a settings file."""
    return checked(_parse(unix_lines(text), source), source)


def under_flags(values: Values, flags: Values) -> Settings:
    """A flag beats the file, and the file beats the default. Patterns add up."""
    given = checked({k: v for k, v in flags.items() if v is not None}, "the command line")
    patterns = (*values.get("redact", ()), *given.get("redact", ()))
    return Settings(**(values | given))._replace(redact=patterns)


def setting_in_words(key: str, value: Any) -> str:
    """A value as its file would give it."""
    return f"the default `{key}`" if value is None else f"`{key} = {json.dumps(value)}`"


def with_values(text: str, values: Values) -> str:
    """The text of a settings file with these keys set, and all else in it as it was."""
    if not values:
        return text
    import tomlkit  # slow to import, and only `init` gets here

    bom = "\ufeff" if text.startswith("\ufeff") else ""
    text = re.sub(r"\r(?!\n)", "\n", text)  # TOML knows only LF and CRLF
    document = tomlkit.parse(text.removeprefix(bom))
    if not document and text.strip():  # keep them apart from the comments
        document.add(tomlkit.nl())
    document.update(to_json(values))
    return bom + tomlkit.dumps(document)


def _parse(text: str, path: str) -> Values:
    if not re.search(r"(?m)^[ \t]*[^#\s]", text):  # as `init` writes it; tomllib is slow to import
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ContinuityError(f"{path} is not valid TOML: {error}. Correct that line.") from error


def checked(values: Values, source: str) -> Values:
    """Values in their one form. Raises ContinuityError for a bad one."""
    try:
        return {key: _value(key, value) for key, value in values.items()}
    except ValueError as error:
        raise ContinuityError(f"Bad setting in {source}: {error}. Correct or remove it.") from error


def _value(key: str, value: Any) -> Any:
    match key:
        case "share" if str(value).lower() in SHARES_TO_CHOOSE:
            return Share(value.lower())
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
    known = ", ".join(Settings._fields)
    raise ValueError(f"{key!r} is not one of {known}")


def _pattern(value: Any) -> str:
    try:
        # Between double quotes, TOML reads `\b` as a backspace, which no redacted text holds.
        return str(re.compile(value).pattern).replace("\b", r"\b")
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"redact holds {value!r}, which is not a regular expression") from error
