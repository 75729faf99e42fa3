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
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum
from handoff_tools.system.typed_json import Record


class Rule(NamedTuple):
    """A redacted rule. Deleting it by hand from the ledger at its `source` removes it too."""

    text: str
    source: str = ""  # the root of a work tree


class _Rules(Record):
    rules: list[Rule] = []
    removed: dict[str, str] = {}  # by the checksum of each: the root where that was done


def beside(state: State, project: Project, now: datetime) -> list[str]:
    """All rules that hold in a work tree: first those of its own record, which is `state`."""
    removed = _file(project).load().removed
    root = str(project.root)
    own = [text for text in state.texts(Field.RULES) if removed.get(_key(text), root) == root]
    shared = [rule.text for rule in standing(project, now)]
    if project.home is not project:  # its rules may be older than this record, or typed by hand
        shared += [
            text for text in _in_ledger(project.home, now) or [] if _key(text) not in removed
        ]
    texts: dict[str, str] = {}
    for text in own + shared:
        texts.setdefault(_key(text), text)
    return list(texts.values())


def standing(project: Project, now: datetime) -> list[Rule]:
    """Those that were saved, and have not been deleted from their source since."""

    @cache
    def keys_at(root: str) -> set[str] | None:
        tree = next((each for each in project.work_trees if str(each.root) == root), None)
        texts = _in_ledger(tree, now) if tree else None
        return None if texts is None else set(map(_key, texts))

    rules = (rule._replace(text=project.redact(rule.text)) for rule in _file(project).load().rules)
    return [r for r in rules if (keys := keys_at(r.source)) is None or _key(r.text) in keys]


def follow_edit(project: Project, before: list[Rule], after: State) -> None:
    """Take in an edit of ours. `before` were standing; a ledger that replaces another ends none."""
    root = str(project.root)
    if not any(rule.source == root for rule in _file(project).load().rules):
        return
    stood = {_key(rule.text) for rule in before}
    kept = {_key(project.redact(text)) for text in after.texts(Field.RULES)}
    with _edited(project) as record:
        rules = []
        for rule in record.rules:
            key = _key(project.redact(rule.text))
            if rule.source != root or key in stood & kept:
                rules.append(rule)
            elif key in stood:
                rules.append(rule._replace(source=""))
        record.rules = rules


def change(project: Project, added: list[str], removed: list[str]) -> None:
    """Have these rules hold everywhere, and those nowhere."""
    if not (project.git and (added or removed)):
        return
    root = str(project.root)
    # A tracked ledger changes with the branch, which deletes no rule.
    source = root if project.relative(project.ledger) == OWN_LEDGER else ""
    new = {_key(text): Rule(text, source) for text in map(project.redact, added)}
    gone = dict.fromkeys((_key(project.redact(text)) for text in removed), root)
    with _edited(project) as record:
        others = [rule for rule in record.rules if _key(rule.text) not in new | gone]
        record.rules = [*others, *new.values()]
        record.removed = {key: at for key, at in (record.removed | gone).items() if key not in new}


def holding(project: Project, holds: Callable[[bytes], bool]) -> list[Rule]:
    """The kept rules that hold a text."""
    return [rule for rule in _file(project).load().rules if holds(rule.text.encode())]


def erase(project: Project, rules: list[Rule]) -> None:
    """Keep these no longer."""
    if rules:
        with _edited(project) as record:
            record.rules = [rule for rule in record.rules if rule not in rules]


def _in_ledger(tree: Project, now: datetime) -> list[str] | None:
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
