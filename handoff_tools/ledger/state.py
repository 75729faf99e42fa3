"""A ledger or handoff as the reader sees it. The text stays the truth; this is a view."""

import re
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from handoff_tools.ledger.vocabulary import Field
from handoff_tools.ledger.wording import Wording
from handoff_tools.system.record import Record


class Shape(Enum):
    """How an item is written."""

    BULLET = auto()
    PARAGRAPH = auto()
    LABELLED = auto()  # on its label's own line: `Next: ship it`
    HEADING = auto()  # with all that stands under it
    ROW = auto()
    YAML = auto()


class Rank(IntEnum):
    """How sure it is that an item means what its field says. The best comes first."""

    LISTED = 0  # under a name of its field
    TRACKED = 1  # by its own status, in a table or list that tracks the work
    DOUBTFUL = 2  # in an older entry, or a remark before a list
    STRAY = 3  # by its own status, under any other heading


class Heading(NamedTuple):
    """A heading of a note."""

    line: int
    level: int
    title: str


class Item(NamedTuple):
    """One entry of a field: what it says, and how and where that is written."""

    field: Field
    text: str
    reason: str = ""
    date: str = ""
    shape: Shape = Shape.BULLET
    lines: range = range(0)
    lead: str = ""  # whatever precedes the text on its first line
    cells: tuple[str, ...] = ()  # of a row, those that are not empty
    rank: Rank = Rank.LISTED

    @property
    def wording(self) -> Wording:
        """What it says."""
        return Wording(self.text, self.reason, self.date)

    @property
    def whole(self) -> str:
        """The same, joined for output."""
        return self.wording.whole if self.reason or self.date else self.text


class Section(Record):
    """A heading or label that opens a field, and so a place where items can be added."""

    field: Field
    frame: tuple[str, str]  # the markup around its name, such as ("**", ":**")
    end: int  # the line after its label, or after the head of its table
    lead: str  # how a first item would begin
    columns: int = 0  # of its table, if it has one
    has_dates: bool = False  # in the last column of that table
    name: str = ""  # its plain words
    line: int = 0
    rank: Rank = Rank.LISTED


class State(Record):
    """Every line of a note is in an item, is a bare label or placeholder, or is in `rest`."""

    items: list[Item] = []
    placeholders: list[Item] = []
    sections: list[Section] = []
    headings: list[Heading] = []
    entries: list[range] = []  # of a log, the newest first
    front: str = ""  # the frontmatter, as written
    rest: str = ""
    problems: list[str] = []

    def of(self, *fields: Field) -> list[Item]:
        """The items of these fields, the best first and otherwise in file order."""
        return [item for item in self.items if item.field in fields]

    def texts(self, *fields: Field) -> list[str]:
        """Each item of these fields, whole."""
        return [item.whole for item in self.of(*fields)]

    @property
    def goal(self) -> str | None:
        """The goal, if the note names one."""
        return "\n".join(self.texts(Field.GOAL)) or None

    @property
    def is_empty(self) -> bool:
        """Whether nothing has been written beyond headings and a stamp."""
        return not self.items and not re.search(r"(?m)^[^#\n]", self.rest)

    def as_dict(self) -> dict[str, str | list[str] | None]:
        """The fields under their public names."""
        lists = Field.DONE, Field.NOW, Field.NEXT, Field.BLOCKED, Field.TIME_SENSITIVE
        lists_too = Field.QUESTIONS, Field.DECISIONS, Field.DROPPED
        if_any = filter(self.of, (Field.RULES, Field.TRIED, Field.RESOLVED))
        fields = *lists, *lists_too, *if_any
        return {"goal": self.goal} | {each.name.lower(): self.texts(each) for each in fields}
