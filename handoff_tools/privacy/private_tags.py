"""What the user has put in `<private>` tags."""

import re
from itertools import groupby

PRIVATE = "[private]"
_TAG = r"(?i)(?<!`)</?private>|</?private>(?!`)"


def without_private(text: str) -> str:
    """`text` without what stands in `<private>` tags. One that is not closed runs to the end."""
    if "<" not in text:
        return text
    kept = []
    start = 0
    depth = 0
    for tag in re.finditer(_TAG, text):
        is_closing = tag[0].startswith("</")
        if not is_closing:
            if depth == 0:
                kept += [text[start : tag.start()], PRIVATE]
            depth += 1
        elif depth > 0:
            depth -= 1
            start = tag.end()
    if depth == 0:
        kept.append(text[start:])
    return "".join(kept)


def in_clear(text: str) -> str:
    """`text` with its private words, and a space for each tag."""
    return re.sub(_TAG, " ", text)


def ends_in_private(text: str) -> bool:
    """Whether a tag is left open, so that whatever follows is private too."""
    return not without_private(f"{text}.").endswith(".")


def uncovers(before: str, after: str) -> bool:
    """Whether cutting a text down from `before` to `after` brings a private word into the open."""
    public = without_private(before)
    if public == before:
        return False
    return not _words(without_private(after)) <= _words(public)


def replaced_around_tags(pattern: str, mark: str, text: str) -> str:
    """`text` with `mark` for each match. Tags stay whole, since they guard the words beside it."""
    in_tag = bytearray(len(text))
    for tag in re.finditer(_TAG, text):
        in_tag[tag.start() : tag.end()] = [True] * len(tag[0])

    def replacement(match: re.Match[str]) -> str:
        pieces = []
        for is_tag, positions in groupby(range(*match.span()), key=lambda at: in_tag[at]):
            pieces.append("".join(text[at] for at in positions) if is_tag else mark)
        return "".join(pieces)

    return re.sub(pattern, replacement, text)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
