"""What a work tree's hooks have seen since the last copy. It is on the path of every tool call."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from handoff_tools.system import files
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

_MOST_SESSIONS = 20
_MOST_FILES = 200


class Watch(Record):
    """Times are seconds since the epoch, paths are absolute, and a session is its key."""

    looked: float = 0  # when a hook last began a copy
    has_edits: bool = False  # since then
    written: dict[str, float] = {}  # by the agent's tools since then: when each file changed
    turns: dict[str, str | None] = {}  # the client's id of each session's; None between turns
    quiet_since: dict[str, float] = {}  # when each session's last call ended, unless one runs

    def is_new_turn(self, session: str, turn: str) -> bool:
        """Whether a call is the first of a turn that no prompt has announced."""
        return self.turns.get(session, "") != turn

    def note_turn(self, session: str, turn: str | None) -> None:
        """Note which turn a session is in, if any."""
        self.turns.pop(session, None)
        self.turns = dict([*self.turns.items(), (session, turn)][-_MOST_SESSIONS:])
        self.quiet_since = {key: at for key, at in self.quiet_since.items() if key in self.turns}

    def note_written(self, paths: list[str]) -> None:
        """Note that a tool has written these files."""
        self.has_edits = True
        self.written |= {path: _changed_at(path) for path in paths}
        self.written = dict(list(self.written.items())[-_MOST_FILES:])

    def is_changed_by_others(self, path: str) -> bool:
        """Whether a file has a change that is in no copy, and that no tool of the agent's made."""
        changed = _changed_at(path)
        return changed > self.looked and changed != self.written.get(path)

    def note_copy(self, at: float) -> "Watch":
        """Note that a copy begins. Returns what was known until then."""
        before = Watch(written=self.written, quiet_since=dict(self.quiet_since))
        self.looked = at
        self.has_edits = False
        self.written = {}
        return before


def note_failure(memory: str, session: str, retries_turn: bool) -> None:
    """Have the next tool that overwrites a file try a copy again, or the session's next call."""
    with opened(memory) as watch:
        watch.looked = 0
        if retries_turn:
            watch.note_turn(session, None)


def exists(memory: str) -> bool:
    """Whether any copy or hook has begun to watch the work tree with this memory folder."""
    return os.path.isdir(_folder(memory))


def path(memory: str) -> str:
    """Its file. `hook/shortcut.py` writes `quiet_since` there too, under the same lock."""
    return _file(memory).path


def load(memory: str) -> Watch:
    """The watch, to be read."""
    return _file(memory).load()


@contextmanager
def opened(memory: str) -> Iterator[Watch]:
    """The watch, to be changed. Calls run side by side, so their hooks do too."""
    os.makedirs(_folder(memory), exist_ok=True)
    with files.locked(_folder(memory)):
        watch = load(memory)
        yield watch
        _file(memory).try_to_store(watch)


def _folder(memory: str) -> str:
    return f"{memory}/work"


def _file(memory: str) -> RecordFile[Watch]:
    return RecordFile(_folder(memory), "watch", Watch, durable=False)


def _changed_at(path: str) -> float:
    try:
        return os.lstat(path).st_ctime
    except (OSError, ValueError):
        return 0
