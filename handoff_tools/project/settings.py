"""`conductor/continuity.toml`. A flag beats the file, and the file beats the default."""

import json
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from handoff_tools.project import files
from handoff_tools.project.errors import ContinuityError

SHARES = ("all", "manual", "none")
LONGEST_DAYS = 36_500

TEMPLATE = """\
# Settings for continuity. Each line shows its default.

# Which handoffs are also committed on the current branch: "all", "manual" or "none".
# The default is "all" in a repository with no remote, and "manual" in one that has a remote.
# share = "manual"

# ledger = "conductor/sessions/active/LEDGER.md"
# stale_after_hours = 24
# max_age_days = 30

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


def load(path: Path | None, flags: dict[str, Any]) -> Settings:
    """The settings in a file, if there is one, under the flags that were given."""
    values = _checked(_parse(files.read_text(path, 2**20), path), str(path)) if path else {}
    given = _checked({k: v for k, v in flags.items() if v is not None}, "the command line")
    patterns = values.get("redact", ()) + given.get("redact", ())
    return Settings(**(values | given | {"redact": patterns}))


def with_values(text: str, values: dict[str, str]) -> str:
    """The text of a settings file with these keys set, and its other lines as they were."""
    for key, value in values.items():
        line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
        old = re.search(rf"(?m)^[ \t]*{key}[ \t]*=[^\r\n]*", text)
        if old := old or re.search(rf"(?m)^# {key} =[^\r\n]*", text):
            text = text[: old.start()] + line + text[old.end() :]
        else:
            text += ("\n" if text and not text.endswith("\n") else "") + line + "\n"
    return text


def _parse(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ContinuityError(f"{path} is not valid TOML: {error}. Correct that line.") from error


def _checked(values: dict[str, Any], source: str) -> dict[str, Any]:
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
        case "redact":
            return tuple(map(_pattern, value if isinstance(value, list) else [value]))
    known = ", ".join(field.name for field in fields(Settings))
    raise ValueError(f"{key!r} is not one of {known}")


def _pattern(value: Any) -> str:
    try:
        return str(re.compile(value).pattern)
    except (re.error, TypeError, OverflowError) as error:
        raise ValueError(f"redact holds {value!r}, which is not a regular expression") from error
