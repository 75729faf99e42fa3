"""What the user has put in `<private>` tags."""

import re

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
                kept += [text[start : tag.start()], "[private]"]
            depth += 1
        elif depth > 0:
            depth -= 1
            start = tag.end()
    if depth == 0:
        kept.append(text[start:])
    return "".join(kept)
