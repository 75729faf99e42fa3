"""The ways in which one line can name a field or carry a status, and how to write it plainly."""

import re
import textwrap
from typing import NamedTuple

from handoff_tools.ledger.blocks import BULLET, indent_of
from handoff_tools.ledger.stamp import is_stamp
from handoff_tools.ledger.status import MARK, status_in
from handoff_tools.ledger.vocabulary import WITH_REASONS, Field, field_named, is_placeholder
from handoff_tools.ledger.wording import Wording, line_of, wording_in
from handoff_tools.system.text import as_it_looks

_ICON = r"(?:[^\w\s!-~—–]{1,3} ?)?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_ICON}(?:\*\*|__)(?P<name>[^*:：]{{1,100}}?)"
        r"(?:[:：](?:\*\*|__)|(?:\*\*|__)(?: \([^()]{0,80}\))?(?:[:：]| [-–—] |\s*$))\s*",
        r"\[(?P<name>[^\[\]]{2,100})\]:?\s*$",
        r"【(?P<name>[^】]{1,100})】\s*",
        r"(?:[—–] ?)?[*_]?(?P<name>(?:[^:：`>\\(.]|\([^()]{0,80}\)){1,80})"
        r"(?::[*_]?(?:\s+|$)|：\s*)",
    )
]
_MARKUP = re.compile(r"#{1,6}(?:\s|$)|```|~~~|<!--|</?details|<summary|[|>]|[-*_=\s]+$")


class Label(NamedTuple):
    """A line that opens with a name: `Done:`, `**Goal**: ship it`, `[Next steps]`."""

    name: str
    frame: tuple[str, str]  # the markup before and after the name
    value: str

    @property
    def text(self) -> str:
        """The label as written, without its value."""
        return self.frame[0] + self.name + self.frame[1]

    @property
    def is_marked_up(self) -> bool:
        """Whether more than a colon sets it off."""
        return bool(self.frame[0])


def label_of(text: str) -> Label | None:
    """The label that opens `text`, whether or not it names a field."""
    for form in _FORMS:
        if match := form.match(text):
            start, end = match.span("name")
            frame = text[:start], text[end : match.end()]
            return Label(match["name"], frame, text[match.end() :])
    return None


def tidy(text: str) -> str:
    """An item's text in the form that survives being written and read again."""
    if text.isprintable():  # one plain line, as nearly all are
        return text.strip()
    # Each reading drops one leading byte order mark, so none may be left to come to the front.
    first, *others = re.sub(r"^[\s\ufeff]+", "", as_it_looks(text)).rstrip().split("\n")
    spaced = (" " * indent_of(line) + line.strip(" \t") for line in others)
    return "\n".join([first.rstrip(), textwrap.dedent("\n".join(spaced))]).rstrip()


def escape(text: str) -> str:
    """`text` behind a backslash, if it would otherwise be read as structure."""
    return f"\\{text}" if _reads_as_structure(text) else text


def unescape(text: str) -> str:
    """The inverse of `escape`."""
    return text[1:] if text.startswith("\\") and _reads_as_structure(text) else text


def _reads_as_structure(text: str) -> bool:
    text = text.lstrip("\\")
    first = text.partition("\n")[0]
    label = label_of(first)
    return bool(
        _MARKUP.match(first)
        or BULLET.match(first)
        or re.match(MARK, first)
        or status_in(first) is Field.DONE
        or is_placeholder(first)
        or is_placeholder(text)
        or is_stamp(first)
        or (label and field_named(label.name, among_files=True))
    )


def leaves_bold_open(lead: str) -> bool:
    """Whether an item's text is inside its label's bold, as in `**Goal: ship it**`."""
    return lead.count("**") == 1


def item_lines(lead: str, text: str) -> list[str]:
    """The lines of one item that begins with `lead`, such as `- ` or `  3. [ ] `."""
    bullet = BULLET.match(lead)
    margin = " " * (len(bullet[0].expandtabs(4)) if bullet else indent_of(lead) + 2)
    first, *others = escape(text).split("\n")
    if leaves_bold_open(lead):
        first += "**"
    return [lead + first, *(margin + line if line else "" for line in others)]


def table_row(cells: list[str]) -> str:
    """One line of a table, whatever its cells hold."""
    cells = [re.sub(r"&(?=(?:amp;)*lt;br>)", "&amp;", cell) for cell in cells]
    safe = (c.replace("|", "\\|").replace("<br>", "&lt;br>").replace("\n", "<br>") for c in cells)
    return f"| {' | '.join(safe)} |"


def cells_for(wording: Wording) -> list[str]:
    """An item's text, reason and date, as a row gives them."""
    backslash = "\\" if _reads_as_structure(wording.whole) else ""
    return [backslash + wording.text, wording.reason, wording.date]


def written(field: Field, wording: Wording) -> str:
    """An item as a list of this field gives it, before `item_lines` lays it out."""
    return line_of(wording) if field in WITH_REASONS else wording.whole


def read_as(field: Field, text: str) -> Wording:
    """The inverse of `written`."""
    return wording_in(text) if field in WITH_REASONS else Wording(text)
