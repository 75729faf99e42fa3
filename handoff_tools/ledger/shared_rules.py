"""The rules from `save --rule`, which hold in every work tree of a clone until they are removed.

Each work tree has a ledger of its own, so the clone keeps them too.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple

from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import Field, plain
from handoff_tools.project.places import OWN_LEDGER
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum


class Rule(NamedTuple):
    """A redacted rule. Deleting it by hand from the ledger at its `source` removes it too."""

    text: str
    source: str = ""  # the root of a work tree


class _Rules(Record):
    rules: list[Rule] = []
    removed: dict[str, list[str]] = {}  # by the checksum of each: the roots whose ledger has it yet


def in_force(state: State, project: Project, now: datetime) -> list[str]:
    """All rules that hold in a work tree: first those of its own record, which is `state`."""
    removed = _file(project).load().removed

    def is_removed(text: str, tree: Project) -> bool:
        """One that somebody has typed into a ledger since its removal holds there again."""
        if (key := _key(text)) not in removed:
            return False
        return str(tree.root) in removed[key] or key not in _keys_in(tree, now)

    own = [text for text in state.texts(Field.RULES) if not is_removed(text, project)]
    shared = [rule.text for rule in saved(project, now)]
    if (home := project.home) is not project:  # its rules may have been typed by hand
        shared += [text for text in _in_own_ledger(home, now) or [] if not is_removed(text, home)]
    texts: dict[str, str] = {}
    for text in own + shared:
        texts.setdefault(_key(text), text)
    return list(texts.values())


def saved(project: Project, now: datetime) -> list[Rule]:
    """Those that were saved, and have not been deleted from their source since."""
    kept = _not_deleted(_file(project).load().rules, project, now)
    return [rule._replace(text=project.redact(rule.text)) for rule in kept]


def follow_edits_by_hand(project: Project, now: datetime) -> None:
    """Take in what the ledgers no longer have, which their work trees will not show for ever."""
    known = _file(project).load()
    is_same = _not_deleted(known.rules, project, now) == known.rules
    if is_same and _still_held(known, project, now) == known.removed:
        return
    with suppress(OSError), _edited(project) as record:
        record.rules = _not_deleted(record.rules, project, now)
        record.removed = _still_held(record, project, now)


def follow_edit(project: Project, before: list[Rule], after: State) -> None:
    """Take in an edit of ours. Replacing a ledger ends none of the rules that held `before`."""
    root = str(project.root)
    if not any(rule.source == root for rule in _file(project).load().rules):
        return
    held_before = {_key(rule.text) for rule in before}
    in_ledger = {_key(project.redact(text)) for text in after.texts(Field.RULES)}
    with _edited(project) as record:
        rules = []
        for rule in record.rules:
            key = _key(project.redact(rule.text))
            if rule.source != root:
                rules.append(rule)
            elif key in held_before:
                rules.append(rule if key in in_ledger else rule._replace(source=""))
        record.rules = rules


def change(project: Project, added: list[str], removed: list[str], now: datetime) -> None:
    """Have these rules hold everywhere, and those nowhere."""
    if not (project.git and (added or removed)):
        return
    root = str(project.root)
    # A tracked ledger changes with the branch, which deletes no rule.
    source = root if project.relative(project.ledger) == OWN_LEDGER else ""
    new = {_key(text): Rule(text, source) for text in map(project.redact, added)}
    keys = {str(tree.root): _keys_in(tree, now) for tree in project.work_trees if removed}
    gone = {
        key: [root for root in keys if key in keys[root]]
        for key in (_key(project.redact(text)) for text in removed)
    }
    with _edited(project) as record:
        others = [rule for rule in record.rules if _key(rule.text) not in {*new, *gone}]
        record.rules = [*others, *new.values()]
        record.removed = {key: at for key, at in (record.removed | gone).items() if key not in new}


def with_text(project: Project, holds: Callable[[bytes], bool]) -> list[Rule]:
    """The kept rules that have a text in them."""
    return [rule for rule in _file(project).load().rules if holds(rule.text.encode())]


def erase(project: Project, rules: list[Rule]) -> None:
    """Keep these no longer."""
    if rules:
        with _edited(project) as record:
            record.rules = [rule for rule in record.rules if rule not in rules]


def _not_deleted(rules: list[Rule], project: Project, now: datetime) -> list[Rule]:
    @cache
    def keys_at(root: str) -> set[str] | None:
        tree = next((each for each in project.work_trees if str(each.root) == root), None)
        texts = _in_own_ledger(tree, now) if tree else None
        return None if texts is None else set(map(_key, texts))

    return [
        rule
        for rule in rules
        if (keys := keys_at(rule.source)) is None or _key(project.redact(rule.text)) in keys
    ]


def _still_held(record: _Rules, project: Project, now: datetime) -> dict[str, list[str]]:
    """The removed rules, each with the roots that had it then and still do."""
    roots = {root for roots in record.removed.values() for root in roots}
    trees = [tree for tree in project.work_trees if str(tree.root) in roots] if roots else []
    keys = {str(tree.root): _keys_in(tree, now) for tree in trees}
    return {
        key: [root for root in roots if key in keys.get(root, ())]
        for key, roots in record.removed.items()
    }


def _keys_in(tree: Project, now: datetime) -> set[str]:
    """Those of the rules in a work tree's ledger, whichever file that is."""
    with suppress(ContinuityError, OSError):
        if ledger := Ledger.read(tree, now):
            return set(map(_key, ledger.state.texts(Field.RULES)))
    return set()


def _in_own_ledger(tree: Project, now: datetime) -> list[str] | None:
    """The rules in a work tree's own ledger; None if it has none that can be read."""
    with suppress(ContinuityError, OSError):
        ledger = Ledger.read(tree, now)
        if ledger and ledger.name == OWN_LEDGER and not ledger.is_unused:
            return ledger.state.texts(Field.RULES)
    return None


def _key(text: str) -> str:
    return f"{checksum(plain(text) or text):08x}"


@contextmanager
def _edited(project: Project) -> Iterator[_Rules]:
    os.makedirs(project.memory, exist_ok=True)
    with files.locked(project.memory):
        yield (record := _file(project).load())
        _file(project).store(record)


def _file(project: Project) -> RecordFile[_Rules]:
    return RecordFile(project.memory, "rules", _Rules)
