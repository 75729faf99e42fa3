"""Prepares handoffs and typed words for SQLite's full-text search."""

import re
from typing import NamedTuple

from handoff_tools.notes import front
from handoff_tools.notes.header import Header

START, END = "\x02", "\x03"  # around each match in a snippet

# The tokenizer finds no words inside a run of these, so each is made a word of its own.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_SPACE = "\u200b"
# It also drops signs. A private-use letter keeps `C++` and `C#` apart from `C`.
_SIGNS = {"++": "\ue000", "#": "\ue001"}
_BOILERPLATE = re.compile(
    r"\n(?:#+ (?:Session Handoff|Summary|Completed|In Progress|Blocked|Next Steps|Time-Sensitive"
    r"|Key Decisions|Artifacts|Modified|Created|Context for Next Session|Open Questions)|None"
    r"|\*\*(?:Goal|Branch|Working Set|Dropped|From the transcript|Also in the ledger):\*\*"
    r"|\| (?:Decision \| Reasoning|File \| Change|File \| Purpose) \||\|---\|---\|"
    r"|> (?:updated: \S+|\w+: unknown))(?=\n)"
)


class Query(NamedTuple):
    """An FTS5 expression, and the terms that are all punctuation and must be found as they are."""

    match: str
    signs: list[str]


def searchable(header: Header, text: str) -> str:
    """What is worth finding in a handoff: not the headings that all of them have."""
    yaml, body = front.split(text)
    if header.worktree:
        yaml = f"{header.branch} {header.session_id}".removesuffix("unknown")
    return _tokenizable(_BOILERPLATE.sub("", f"\n{body}\n") + yaml)


def readable(snippet: str) -> str:
    """A snippet of searchable text as it was written, on one line."""
    snippet = snippet.replace(_SPACE, "")
    for sign, letter in _SIGNS.items():
        snippet = snippet.replace(letter + END + sign, sign + END).replace(letter, "")
    return " ".join(snippet.replace(END + START, "").split())


def queries(arguments: list[str]) -> list[Query]:
    """Ways to read typed words, the strictest first.

    The shell removes the quotes around `"two words"`, so such an argument is tried as a phrase,
    and then as separate words.
    """
    arguments = [argument.replace("\0", " ") for argument in arguments]
    words = [a or b for a, b in re.findall(r'"([^"]+)"|(\S+)', " ".join(arguments))]
    has_quotes = any('"' in argument for argument in arguments)
    readings = [words] if has_quotes or words == arguments else [arguments, words]
    return [_query([term for term in terms if term.strip()]) for terms in readings]


def is_near_copy(one: set[str], other: set[str], threshold: float) -> bool:
    """Whether two sets of words have at least this share of their words in common."""
    shared = len(one & other)
    return shared >= threshold * (len(one) + len(other) - shared)


def _query(terms: list[str]) -> Query:
    words = [term for term in terms if re.search(r"[^\W_]", term)]
    phrases = ('"' + _tokenizable(word).replace('"', '""') + '"' for word in words)
    return Query(" ".join(phrases), [term for term in terms if term not in words])


def _tokenizable(text: str) -> str:
    if not text.isascii():
        text = _UNSPACED.sub(rf"{_SPACE}\g<0>{_SPACE}", text)
    if "++" in text or "#" in text:
        text = re.sub(r"(?<=[A-Za-z])(?:\+\+|#)(?![A-Za-z])", lambda s: _SIGNS[s[0]] + s[0], text)
    return text
