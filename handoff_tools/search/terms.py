"""Prepares handoffs and typed words for SQLite's full-text search."""

import re
import unicodedata
from typing import NamedTuple

# These stand around each match in a snippet.
START = "\x02"
END = "\x03"

# The tokenizer finds no words inside a run of these, so each is made a word of its own.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_SPACE = "\u200b"
# It also drops signs. A private-use letter keeps `C++` and `C#` apart from `C`.
_SIGNS = {"++": "\ue000", "#": "\ue001"}


class Query(NamedTuple):
    """An FTS5 expression, and the terms that are all punctuation and must be found as they are."""

    match: str
    signs: list[str]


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
    return Query(" ".join(map(_phrase, words)), [term for term in terms if term not in words])


def _phrase(word: str) -> str:
    """From three letters on, a word also finds those that begin with it."""
    is_beginning = " " not in word and re.search(r"[^\W\d_]{3}$", word)
    return '"' + searchable(word).replace('"', '""') + ('"*' if is_beginning else '"')


def section_of(snippet: str, text: str) -> str:
    """The heading in `text` above the first match of a snippet."""
    if not (match := re.search(f"{START}(.+?){END}", snippet)):
        return ""
    heading = ""
    for line in text[:200_000].split("\n"):
        if re.match("#{2,6} ", line):
            heading = line.lstrip("# ")[:60]
        elif heading and match[1] in line:
            return heading
    return ""


def searchable(text: str) -> str:
    """`text` in the form that the tokenizer needs."""
    if not text.isascii():
        text = re.sub(_UNSPACED, rf"{_SPACE}\g<0>{_SPACE}", unicodedata.normalize("NFKC", text))
    if "++" in text or "#" in text:
        text = re.sub(r"(?<=[A-Za-z])(?:\+\+|#)(?![A-Za-z])", lambda s: _SIGNS[s[0]] + s[0], text)
    return text
