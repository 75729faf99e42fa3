"""What the reader holds open while it goes down a ledger."""

from dataclasses import dataclass

from handoff_tools.ledger.blocks import Block
from handoff_tools.ledger.state import Rank, Section, Shape
from handoff_tools.ledger.vocabulary import Field


@dataclass
class Scope:
    """What a heading or label has opened."""

    depth: int  # it ends where one of the same or a lesser depth begins
    field: Field | None
    section: Section | None = None
    title: str = ""  # where it names no field
    is_brief: bool = False  # its label has a value, so it ends at the next blank line
    is_level: bool = False  # a bullet label whose items are not indented below it


@dataclass
class Draft:
    """An item that later lines may still continue."""

    field: Field
    shape: Shape
    lead: str
    first: Block
    end: int
    rank: Rank
