"""Replaces the ledger's text. The agent writes it too, and without our lock."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from handoff_tools.ledger.file import LARGEST_LEDGER, Ledger
from handoff_tools.project.places import ACTIVE
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError

_TIMEOUT = 3  # seconds, for all attempts
_PAUSE = 0.02  # that another writer must leave before we try
_LATE_WRITE = 0.1  # that a busy writer is given to finish with the file that we have replaced


class KeepsChanging(ContinuityError):
    """Another program writes the ledger faster than we can edit it."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} keeps changing, so nothing was saved. Try again once its writer pauses."
        )


def update(project: Project, edit: Callable[[Ledger | None], str], now: datetime) -> None:
    """Give the ledger the text that `edit` makes of it; again, if it has changed meanwhile."""
    deadline = time.monotonic() + _TIMEOUT
    if project.lost_ledger() or project.ledger.parent == project.path(ACTIVE):
        project.prepare()
    else:
        project.remember_settings()
    path = project.ledger
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(path.parent):
        deadline = max(deadline, time.monotonic() + 5 * _PAUSE)  # our other runs may have held it
        is_contested = False
        while time.monotonic() < deadline:
            if _has_just_changed(path):
                time.sleep(_PAUSE)
                is_contested = is_contested or _has_just_changed(path)
                continue
            began = time.monotonic()
            ledger = Ledger.read(project, now)
            new = edit(ledger)
            with suppress(files.Changed):
                _write(path, ledger.text if ledger else "", new, is_contested)
                project.back_up_ledger(new)
                return
            is_contested = True
            if time.monotonic() + (time.monotonic() - began) > deadline:
                break  # another attempt would end too late
    raise KeepsChanging(path)


def draft_of(path: Path) -> Path:
    """Where a ledger's new text is written first, by the run that has locked its folder."""
    return path.with_name(f".{path.name}.tmp")


def _has_just_changed(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return 0 <= time.time() - path.stat().st_mtime < _PAUSE
    return False


def _write(path: Path, old: str, new: str, is_contested: bool) -> None:
    """Raises files.Changed unless the file still holds `old`."""
    before = old.encode()
    data = new.encode(errors="replace")
    if len(data) > LARGEST_LEDGER:
        raise ContinuityError(
            f"This edit would take {path} over the limit of 2 MiB, so nothing was saved. "
            "Shorten it with `continuity handoff --reset`."
        )

    def replace_if_unchanged(draft: files.AnyPath, _: files.AnyPath) -> None:
        if not path.exists():
            if before:
                raise files.Changed
            os.replace(draft, path)
            return
        with path.open("rb", buffering=0) as replaced:
            if replaced.read() != before:
                raise files.Changed
            os.replace(draft, path)
            # A writer that opened it before the rename still writes to this one.
            if is_contested:
                time.sleep(_LATE_WRITE)
            replaced.seek(0)
            _keep_late_edit(path, before, replaced.read())

    files.write(path, data, draft_of(path), replace=replace_if_unchanged)


def _keep_late_edit(path: Path, before: bytes, after: bytes) -> None:
    """Carry over what was written to the old file. An append goes on ours; a rewrite wins."""
    if after == before:
        return
    if before and after.startswith(before):
        with path.open("ab") as file:
            file.write(after[len(before) :])
    else:
        files.write(path, after)
        raise files.Changed
