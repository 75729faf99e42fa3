"""What the columns of a ledger's table mean, and what a row says by them."""

from typing import NamedTuple

from handoff_tools.ledger.labels import tidy, unescape
from handoff_tools.ledger.status import STATUS_NAMES, status_in_cell
from handoff_tools.ledger.vocabulary import TRACKED, WITH_REASONS, Field, is_only_a_name, plain
from handoff_tools.ledger.wording import DASH, Wording

_OUR_COLUMNS = {"decision", "reasoning", "when", "file", "change", "purpose"}
_DATE_COLUMNS = {"when", "date", "decided", "fecha", "datum", "дата", "日期", "日付"}
_NUMBER_COLUMNS = {"", "no", "nr", "step"}  # `#` is no word


class Columns(NamedTuple):
    """What a table's head says of the rows below it."""

    width: int = 0
    status_at: int | None = None
    has_numbers: bool = False  # in the first column
    has_dates: bool = False  # in the last
    are_ours: bool = False  # named as a handoff names them, so the head says nothing more


class Row(NamedTuple):
    """A row without its number, its empty cells, and a cell that is only a status."""

    cells: list[str]
    status: Field | None
    is_dated: bool

    @property
    def whole(self) -> str:
        """Its cells, joined."""
        return DASH.join(self.cells)

    def unescaped(self) -> "Row":
        """The row without the backslash that kept its start from being read as markup."""
        whole = self.whole
        if unescape(whole) == whole:
            return self
        first, *others = self.cells
        return self._replace(cells=[first.removeprefix("\\"), *others])

    def wording(self, field: Field) -> Wording:
        """What it says as an item of `field`."""
        if field not in WITH_REASONS:
            return Wording(self.whole)
        text, *others = self.cells
        date = others.pop() if self.is_dated and others else ""
        return Wording(text, DASH.join(others), date)


def columns_of(head: list[str], field: Field | None) -> Columns:
    """The columns of a table that stands under `field`."""
    names = [plain(cell) for cell in head]
    has_several = len(names) > 1
    statuses = (n for n, name in enumerate(names) if name in STATUS_NAMES)
    return Columns(
        width=len(names),
        status_at=next(statuses, None) if field in TRACKED else None,
        has_numbers=has_several and names[0] in _NUMBER_COLUMNS,
        has_dates=has_several and field is Field.DECISIONS and names[-1] in _DATE_COLUMNS,
        are_ours=_OUR_COLUMNS.issuperset(names),
    )


def row_of(written: list[str], columns: Columns) -> Row:
    """The row that these cells make. They may be more or fewer than the columns."""
    cells = list(written)
    is_dated = columns.has_dates and len(cells) == columns.width and bool(cells[-1])
    status = None
    if len(cells) > 1 and columns.status_at is not None and columns.status_at < len(cells):
        cell = cells[columns.status_at]
        status = status_in_cell(cell)
        if status and (is_only_a_name(cell) or not plain(cell)):
            del cells[columns.status_at]
    if columns.has_numbers and cells[0].isdigit() and any(cells[1:]):
        del cells[0]  # like a list's own numbers, it is no part of the item
    return Row([text for text in map(tidy, cells) if text], status, is_dated)
