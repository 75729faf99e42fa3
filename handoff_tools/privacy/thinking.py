"""Thinking tags that a model let slip into its visible text. Tags inside code are not leaks."""

import re

_CODE = (
    r"^[ \t>]*(?P<fence>`{3,}(?!`)|~{3,}(?!~))[^`\n]*$(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,9})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)"
    r"|[\"'“]</?think(?:ing)?>[\"'”]"
)
_CODE_OR_TAG = rf"(?im){_CODE}|(?P<tag><(?P<closing>/)?(?:antml:)?think(?:ing)?>)"


def _tags(text: str) -> list[re.Match[str]]:
    if "<" not in text or not re.search("(?i)<[/a-z:]{0,7}think", text):
        return []
    return [match for match in re.finditer(_CODE_OR_TAG, text) if match["tag"]]


def has_leak(text: str) -> bool:
    """Whether a tag is opened and not closed, or closed and not opened."""
    closing = [bool(tag["closing"]) for tag in _tags(text)]
    return closing != [False, True] * (len(closing) // 2)


def without_tags(text: str) -> str:
    """`text` with the tags removed and every word kept."""
    return _without(text, [tag.span() for tag in _tags(text)])


def without_thinking(text: str) -> str:
    """`text` without its closed thinking blocks. After an unclosed tag, the words stay."""
    spans: list[tuple[int, int]] = []
    is_open = False
    for tag in _tags(text):
        start = spans.pop()[0] if is_open and tag["closing"] else tag.start()
        spans.append((start, tag.end()))
        is_open = not tag["closing"]
    return _without(text, spans)


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
