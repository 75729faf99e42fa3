"""One reader for every dialect of ledger, and for handoffs.

A heading or label opens a scope. Each item takes the field of the innermost scope, unless it
carries a status of its own. `ranking.py` then orders the items. Whatever is not an item is kept as
`State.rest`.
"""

import re

from handoff_tools.ledger import front, ranking
from handoff_tools.ledger.blocks import BULLET, FOLD_TAGS, Block, Kind, blocks, cells_of
from handoff_tools.ledger.frontmatter_items import items_in
from handoff_tools.ledger.labels import Label, label_of, leaves_bold_open, read_as, tidy, unescape
from handoff_tools.ledger.scopes import Draft, Scope
from handoff_tools.ledger.stamp import MOST_LINES, stamps
from handoff_tools.ledger.state import Heading, Item, Rank, Section, Shape, State
from handoff_tools.ledger.status import MARK, MARKS, closed, reports_done, status_in
from handoff_tools.ledger.tables import Columns, columns_of, row_of
from handoff_tools.ledger.vocabulary import (
    OPEN,
    PROGRESS,
    TASK_OR_TASKS,
    TRACKED,
    WORKING_SET,
    Field,
    field_named,
    is_only_a_name,
    is_placeholder,
    is_reference,
    plain,
    tracks_work,
)
from handoff_tools.system.text import as_it_looks, cut_after

# The depths of scopes. Headings have 1 to 6.
_LINE_DEPTH = 7
_BULLET_DEPTH = 8  # plus the bullet's indent
_STEP_NUMBER = r"\W{0,4}(?:(?i:step|task|paso|шаг|schritt) )?\d{1,3}[.):]\**\s+"
_STEP_NUMBER += r"|\W{0,4}(?i:step|task) [A-Z][.):]\**\s+"


def read(text: str) -> State:
    """The fields of a ledger or handoff. Beyond a limit, its lines are only kept as text."""
    head, tail = cut_after(text, MOST_LINES)
    state = read_whole(head)
    if tail.strip():
        state.rest += "\n" + as_it_looks(tail).strip("\n")
        state.problems.append(
            f"only its first {MOST_LINES:,} lines are read for fields; shorten it"
        )
    return state


def read_whole(text: str) -> State:
    """The fields of a text that is known not to be too long."""
    text = as_it_looks(text)
    yaml, body = front.split(text)
    lines = text.split("\n")
    start = text.count("\n", 0, len(text) - len(body)) if body else len(lines)
    reader = _NoteReader(lines, {stamp.line for stamp in stamps(text)})
    state = reader.read(list(blocks(lines, start)))
    state.front = "\n".join([yaml, *(lines[n] for n in reader.stamp_lines if n >= start)]).strip()
    try:
        state.items += items_in(yaml, state)
    except ValueError as error:
        state.problems.append(
            f"its frontmatter is not valid YAML ({error}) and is kept as text; "
            "check its quotes, colons and brackets"
        )
    return state


class _NoteReader:
    def __init__(self, lines: list[str], stamp_lines: set[int]) -> None:
        self.lines = lines
        self.stamp_lines = stamp_lines
        self.state = State()
        self.scopes = [Scope(0, None)]
        self.rest: dict[int, str | None] = {}  # by line; None for a blank one
        self.draft: Draft | None = None
        self.following: Block | None = None  # the next block that is not blank
        self.in_footer = False
        self.columns = Columns()  # of the latest table

    @property
    def field(self) -> Field | None:
        """The field that an item would belong to here."""
        field = self.scopes[-1].field
        return None if field is Field.STATE else field

    def read(self, found: list[Block]) -> State:
        upcoming = (block for block in found if block.kind is not Kind.BLANK)
        next(upcoming, None)
        for block in found:
            if block.kind is Kind.BLANK:
                self._blank(block)
                continue
            self.following = next(upcoming, None)
            if self.draft and self._continues(self.draft, block):
                self.draft.end = block.lines.stop
            else:
                self._finish()
                self._begin(block)
        self._finish()
        for lines in ranking.rank(self.state, self.lines):
            self.rest |= {line: self.lines[line] for line in lines}
        self.state.rest = _joined(self.rest)
        return self.state

    def _blank(self, block: Block) -> None:
        if self.scopes[-1].is_brief:
            self.scopes.pop()
        self.rest[block.lines.start] = None

    def _continues(self, draft: Draft, block: Block) -> bool:
        """Whether `block` is a sub-bullet, wrapped line or fence of the item before it."""
        if block.lines.start in self.stamp_lines:
            return False
        if draft.shape is Shape.HEADING:
            return block.kind is not Kind.RULE and not 0 < block.level <= draft.first.level
        # One space more does not nest a bullet: it only lines up `9.` with `10.`.
        margin = draft.first.indent + 1 if block.kind is Kind.BULLET else draft.first.indent
        if draft.first.kind is Kind.BULLET and block.indent > margin:
            return True
        if block.kind is Kind.VERBATIM:
            return self.lines[draft.end - 1].rstrip().endswith(":") and "<!--" not in block.text
        if block.kind is not Kind.TEXT or block.lines.start > draft.end:
            return False
        text = block.text.strip()
        label = self._line_label(text)
        is_sibling = bool(label and draft.shape is Shape.LABELLED and len(label.name.split()) < 4)
        is_label = bool(label and (label.is_marked_up or self._names(label) or not label.value))
        return not (is_sibling or is_label or re.match(MARK, text))

    def _begin(self, block: Block) -> None:
        if block.lines.start in self.stamp_lines and block.kind in (Kind.TEXT, Kind.BULLET):
            return
        match block.kind:
            case Kind.HEADING:
                self._heading(block)
            case Kind.TEXT:
                self._text(block)
            case Kind.BULLET:
                self._bullet(block)
            case Kind.TABLE_HEAD:
                self._table_head(block)
            case Kind.TABLE_ROW:
                self._row(block)
            case Kind.RULE:
                self._close(_LINE_DEPTH)
                self.in_footer = True
            case _:
                self._keep(block)

    def _heading(self, block: Block) -> None:
        self._close(block.level)
        title = re.sub(r"(?<=\s)#+$", "", block.text.strip().lstrip("#")).strip()
        label = label_of(title)
        frame = "#" * block.level + " ", ""
        self.state.headings.append(Heading(block.lines.start, block.level, title))
        is_reported = self.following and reports_done(self.following.text)
        if number := self._step_number(title):
            field = Field.DONE if is_reported else self.field
            self._item(block, block.text.partition(number)[2], Shape.HEADING, field)
        elif self.field in OPEN and (is_reported or status_in(title) is Field.DONE):
            self._keep(block)
            self.scopes.append(Scope(block.level, closed(self.field)))
        elif block.level > 1 and label and label.value and (field := self._names(label)):
            # `## Goal: ship it` is a goal, but `## Done: backend` is a group of items.
            has_items = self.following and self.following.kind is Kind.BULLET
            self._open(block.level, field, block, Label(label.name, frame, ""))
            if has_items and field is not Field.GOAL:
                self._keep(block)
            else:
                self._item(block, label.value, Shape.LABELLED, field)
        else:
            field = self._names(Label(title, frame, ""), heading=block.level > 1)
            field = closed(field) if field in OPEN and status_in(title) is Field.DONE else field
            self._open(block.level, field, block, Label(title, frame, ""))

    def _step_number(self, title: str) -> str:
        """Under next steps, a numbered heading is itself a step, unless it only groups boxes."""
        number = re.match(_STEP_NUMBER, title) if self.field in (Field.NOW, Field.NEXT) else None
        groups_boxes = self.following and re.match(
            MARK, BULLET.sub("", self.following.text, count=1)
        )
        return number[0] if number and not groups_boxes and not field_named(title) else ""

    def _line_label(self, text: str) -> Label | None:
        heads_a_list = self.following and self.following.kind in (Kind.BULLET, Kind.TABLE_HEAD)
        label = label_of(text)
        if label is None:
            is_name = heads_a_list and is_only_a_name(text) and text[-1].isalpha()
            return Label(text, ("", ""), "") if is_name else None
        if label.value or self._names(label) or heads_a_list:
            return label
        # `Run this:` introduces a fence, where `Notes:` follows a label like itself.
        is_short = len(label.name.split()) < 3 or label.is_marked_up
        return label if is_short and self.scopes[-1].depth >= _LINE_DEPTH else None

    def _text(self, block: Block) -> None:
        text = block.text.strip()
        label = None if is_placeholder(text) else self._line_label(text)
        field = self._names(label) if label else None
        if label and not label.value:
            self._close(_LINE_DEPTH)
            self._open(_LINE_DEPTH, field, block, label)
            return
        if label and (field or label.is_marked_up or self.scopes[-1].is_brief):
            self._close(_LINE_DEPTH)
        elif block.indent <= self.scopes[-1].depth - _BULLET_DEPTH:
            self._close(_BULLET_DEPTH + block.indent)
        is_deadline = label and label.is_marked_up and field is Field.TIME_SENSITIVE
        if label and field and (is_deadline or self._outranks_scope(field)):
            self.scopes.append(Scope(_LINE_DEPTH, field, is_brief=True))
            self._labelled(block, label, field)
        elif self.in_footer or text.startswith(FOLD_TAGS):
            self._keep(block)
        else:
            section = self.scopes[-1].section
            is_goal = section and section.name == TASK_OR_TASKS and not status_in(text)
            self._item(block, text, Shape.PARAGRAPH, Field.GOAL if is_goal else self.field)

    def _bullet(self, block: Block) -> None:
        text = BULLET.sub("", block.text, count=1).rstrip()
        depth = _BULLET_DEPTH + block.indent
        scope = self.scopes[-1]
        label = label_of(text)
        field = self._names(label) if label else None
        if label and field and not label.value:
            self._close(depth)
            self._open(depth, field, block, label)
            return
        stays_level = scope.is_level and scope.depth == depth and not field
        if not stays_level:
            self._close(depth)
        if label and field and self._outranks_scope(field):
            self._labelled(block, label, field)
        elif text:
            self._item(block, text, Shape.BULLET, self.field)

    def _names(self, label: Label, heading: bool = False) -> Field | None:
        among_files = any(scope.field in WORKING_SET for scope in self.scopes[-3:])
        return field_named(label.name, among_files=among_files, heading=heading)

    def _outranks_scope(self, field: Field) -> bool:
        """`Next: x` is a next step anywhere, but `Task: x` in a list of next steps is no goal."""
        if self.field in (None, Field.GOAL, Field.BRANCH, *WORKING_SET):
            return True
        return field in PROGRESS and self.field in TRACKED

    def _labelled(self, block: Block, label: Label, field: Field) -> None:
        if field is Field.STATE:
            self._keep(block)
            return
        if not is_only_a_name(label.text):
            self.rest[block.lines.start] = label.text.rstrip()
        self._item(block, label.value, Shape.LABELLED, field)

    def _open(self, depth: int, field: Field | None, block: Block, label: Label) -> None:
        """Start a scope. One with an unknown name only groups the items of the scope around it."""
        self.in_footer = False
        if field is None or not is_only_a_name(label.text):
            self._keep(block)
        if field is None:
            outer = self.scopes[-1]
            is_title = outer.depth == 1 and depth <= 2
            self.scopes.append(
                Scope(
                    depth, None if is_title else outer.field, title=label.name if depth > 1 else ""
                )
            )
            return
        margin = block.text[: len(block.text) - len(block.text.lstrip())]
        bullet = BULLET.match(block.text) if block.kind is Kind.BULLET else None
        frame = (bullet[0] if bullet else margin) + label.frame[0], label.frame[1].rstrip()
        section = Section(
            field=field,
            frame=frame,
            end=block.lines.stop,
            lead=margin + ("  - " if bullet else "- "),
        )
        section.name = plain(label.name)
        section.line = block.lines.start
        if section.name == "next action" and not bullet:
            section.lead = ""
        self.state.sections.append(section)
        after = self.following
        is_level = bool(after and after.indent == block.indent and after.text.rstrip()[-1] != ":")
        self.scopes.append(Scope(depth, field, section, is_level=is_level))

    def _close(self, depth: int) -> None:
        while self.scopes[-1].depth >= depth:
            self.scopes.pop()

    def _item(self, block: Block, text: str, shape: Shape, field: Field | None) -> None:
        listed = field
        if (mark := re.match(MARK, text)) and self._heeds(mark[1], field):
            marked = MARKS[mark[1]]
            # An empty box says only that the item is open; its section says how.
            is_open = marked is not Field.DONE and field not in (None, Field.DONE)
            if not is_open or (marked is Field.NOW and mark[1].startswith("[")):
                field = marked
            text = text[mark.end() :]
        elif (
            field is None
            and shape is Shape.BULLET
            and self._rank() is Rank.TRACKED
            and self.scopes[1:]
        ):
            field = status_in(text)
        if field in OPEN and status_in(text) is Field.DONE:
            field = closed(field)
        rank = Rank.LISTED if field is listed else self._rank()
        if rank is Rank.STRAY and field in OPEN and is_reference(self.scopes[-1].title):
            field = None
        if field is None or field is Field.STATE or not text:
            self._keep(block)
            return
        lead = block.text[: block.text.rindex(text)]
        self.draft = Draft(field, shape, lead, block, block.lines.stop, rank)

    def _rank(self) -> Rank:
        """That of an item which has only its own status to go by."""
        titles = [scope.title for scope in self.scopes if scope.title]
        is_in_section = self.scopes[-1].field and not (titles and is_reference(titles[-1]))
        return (
            Rank.TRACKED
            if is_in_section or not titles or any(map(tracks_work, titles))
            else Rank.STRAY
        )

    def _heeds(self, mark: str, field: Field | None) -> bool:
        """A box is a status anywhere; an emoji only where progress is being tracked."""
        is_tracked = field is not None or self.scopes[-1].field is Field.STATE
        return field in TRACKED and (is_tracked or mark.startswith("["))

    def _finish(self) -> None:
        """Add the item that was being read, if any."""
        if not (draft := self.draft):
            return
        self.draft = None
        lines = range(draft.first.lines.start, draft.end)
        text = "\n".join(self.lines[lines.start : lines.stop])[len(draft.lead) :]
        if leaves_bold_open(draft.lead):
            text = text.replace("**", "", 1)
        field = draft.field
        item = Item(
            field, tidy(text), shape=draft.shape, lines=lines, lead=draft.lead, rank=draft.rank
        )
        if _stands_for_nothing(item):
            self._add_placeholder(item)
        elif item.text:
            wording = read_as(field, unescape(item.text))
            if wording.text != item.text:
                item = item._replace(text=wording.text, reason=wording.reason)
            self.state.items.append(item)

    def _add_placeholder(self, item: Item) -> None:
        self.state.placeholders.append(item)
        if plain(item.text) not in ("none", "not set"):  # it says more than that
            self.rest[item.lines.start] = f"{item.field}: {item.text}"

    def _table_head(self, block: Block) -> None:
        self.columns = columns_of(cells_of(block.text), self.field)
        if section := self.scopes[-1].section:
            section.end = block.lines.stop
            section.columns = self.columns.width
            section.has_dates = self.columns.has_dates
        if not (self.field and self.columns.are_ours):
            self._keep(block)

    def _row(self, block: Block) -> None:
        row = row_of(cells_of(block.text), self.columns)
        field = row.status or self.field
        whole = row.whole
        if field in OPEN and status_in(whole) is Field.DONE:
            field = closed(field)
        if not (field and row.cells):
            self._keep(block)
            return
        rank = Rank.LISTED if field is self.field else self._rank()
        item = Item(field, whole, shape=Shape.ROW, lines=block.lines, rank=rank)
        if _stands_for_nothing(item):
            self._add_placeholder(item)
            return
        row = row.unescaped()
        text, reason, date = row.wording(field)
        item = item._replace(text=text, reason=reason, date=date, cells=tuple(row.cells))
        self.state.items.append(item)

    def _keep(self, block: Block) -> None:
        self.rest |= {line: self.lines[line] for line in block.lines}


def _stands_for_nothing(item: Item) -> bool:
    """Whether an item is a placeholder. Under Done, "All tests done" is a real one."""
    if not is_placeholder(item.text):
        return False
    return item.field in OPEN or len(item.text.split()) < 4 or plain(item.text).startswith("no")


def _joined(rest: dict[int, str | None]) -> str:
    """The kept lines in their order. Of several blank ones in a row, one stays."""
    lines: list[str | None] = [None]  # as if after a blank line, so that none comes first
    for number in sorted(rest):
        if rest[number] is not None or lines[-1] is not None:
            lines.append(rest[number])
    return "\n".join(line or "" for line in lines).strip("\n")
