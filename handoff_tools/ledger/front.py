"""YAML frontmatter, in and out."""

import re
from datetime import datetime
from typing import Any

from handoff_tools.system.dates import utc_stamp

# Between two rules, only text that opens with a key is frontmatter.
_OPENING = re.compile(r"\s*---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n){0,200}[\w\"'][^\n:]*:)")
_LONGEST = 100_000  # characters; YAML takes hundreds of bytes of memory for each
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$\n?", re.MULTILINE)
_SCALAR = re.compile(r"^(\w[\w-]*):[ \t]+(.*)", re.MULTILINE)
_QUOTED = re.compile(r"'((?:[^']|'')*)'|\"([^\"]*)\"")


def split(text: str) -> tuple[str, str]:
    """The YAML between the opening rules, and the body. `text` has LF line ends."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return "", text
    return text[opening.end() : closing.start()], text[closing.end() :]


def scalars(front: str) -> dict[str, str]:
    """The one-line values, by lower-case key.

    Going line by line keeps a date readable when another line is broken YAML, and keeps an id
    such as `0123` as it was typed.
    """
    return {key.lower(): _unquote(value) for key, value in _SCALAR.findall(front[:_LONGEST])}


def _unquote(value: str) -> str:
    if value[:1] in "'\"" and (quoted := _QUOTED.match(value[:5000])):
        return quoted[2] or (quoted[1] or "").replace("''", "'")
    value = value.partition(" #")[0].strip()
    return "" if value in ("null", "~") else value


def load(front: str) -> dict[str, Any]:
    """The whole structure, with every scalar as text. Raises ValueError for broken YAML."""
    if len(front) > _LONGEST:
        raise ValueError(f"it is longer than {_LONGEST:,} characters")
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        data = YAMLHandler().load(front, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(getattr(error, "problem", None) or "it cannot be parsed") from error
    return data if isinstance(data, dict) else {}


def dump(values: dict[str, Any], body: str) -> str:
    """A document with these keys in this order, and its times as unquoted UTC."""
    import frontmatter
    import yaml

    class Dumper(yaml.SafeDumper):
        pass

    def time(dumper: Dumper, value: datetime) -> yaml.Node:
        return dumper.represent_scalar("tag:yaml.org,2002:timestamp", utc_stamp(value))

    def text(dumper: Dumper, value: str) -> yaml.Node:
        # YAML 1.2 reads `1e5` as a number although PyYAML does not.
        style = "'" if re.fullmatch(r"[\d.eEo+-]+", value) else None
        return dumper.represent_scalar("tag:yaml.org,2002:str", str(value), style)

    Dumper.add_representer(datetime, time)
    Dumper.add_representer(str, text)
    Dumper.add_multi_representer(str, text)  # for an enum
    Dumper.ignore_aliases = lambda self, data: True  # type: ignore[method-assign]
    post = frontmatter.Post(body)
    post.metadata.update(values)
    return frontmatter.dumps(post, Dumper=Dumper, sort_keys=False, width=10_000) + "\n"
