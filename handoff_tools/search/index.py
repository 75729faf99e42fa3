"""The search index: a disposable copy of the archive in SQLite."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from handoff_tools.archive.archive import handoff_from
from handoff_tools.git.objects import blob_id
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.searchable import own_words, summary_of
from handoff_tools.search import terms
from handoff_tools.search.terms import END, START, Query
from handoff_tools.system.dates import utc_stamp
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

if TYPE_CHECKING:
    from sqlite3 import Connection

_OLDEST_SQLITE = 3, 27
_LARGEST_BATCH = 2**21  # bytes
_VERSION = 0x636F_0003  # "co", then the number of the schema
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE handoffs (
        id INTEGER PRIMARY KEY, name BLOB UNIQUE, version, blob, position, lineage, family,
        date, "trigger", status, session_id, branch, summary, worktree, shared
    );
    CREATE INDEX by_lineage ON handoffs (lineage, position);
    CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
    INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000);
    PRAGMA user_version = {_VERSION};
    COMMIT;
"""
_INSERT = f"INSERT INTO handoffs VALUES (NULL{', ?' * 14})"
_BATCH = 64  # handoffs; taking each step for all of them in turn is much kinder to the CPU's cache
_SHOWN = 'name, date, "trigger", status, session_id, branch, summary, worktree, shared'
# A file that hides another handoff is in the ref under a second name, and is listed only once.
_ONCE = """NOT EXISTS (SELECT 1 FROM handoffs AS first WHERE first.blob = handoffs.blob AND
    first.name = CAST(substr(handoffs.name, 1, length(handoffs.name) - 12) || '.md' AS BLOB))"""
# The share of their words that two handoffs need in common to fold into one hit.
_ALIKE_SNAPSHOTS = 0.7
_ALIKE_BY_HAND = 0.95

Version = str | int  # a blob's id, or a hash of a file's size and times
Progress = Callable[[Iterable[Any], int], Iterable[Any]]


class Filters(NamedTuple):
    """Which handoffs to list. A `limit` of 0 is none."""

    limit: int = 0
    since: datetime | None = None
    trigger: str | None = None
    branch: str | None = None


@dataclass
class Hit:
    """A handoff in a listing. `similar` counts the older near-copies that it stands for."""

    name: str
    date: str | None
    trigger: str
    status: str
    session_id: str
    branch: str
    summary: str
    worktree: str
    shared: bool
    snippet: str = ""
    similar: int = 0
    place: Literal["folder", "pruned", "elsewhere", "fetched"] = "folder"
    whose: str = ""  # if it was fetched
    section: str = ""  # that holds the snippet


@dataclass
class Refresh:
    """What it took to bring the index up to date."""

    total: int = 0
    added: int = 0
    removed: int = 0
    skipped: list[str] = field(default_factory=list)


class _Arrival(NamedTuple):
    handoff: Handoff
    version: Version
    blob: str
    position: str


class _Relative(NamedTuple):
    family: int
    words: set[str]


class Unsound(Exception):
    """The file is best thrown away. With no message, it is only another version's."""


def sqlite() -> Any:
    """The module, where it can serve. Every command but those that search works without it."""
    try:
        import sqlite3
    except ImportError as error:
        raise ContinuityError(
            "This Python was built without SQLite, which `log` and `search` need. "
            "Install continuity with another Python."
        ) from error
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ContinuityError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and `log` and `search` need 3.27 or "
            "newer. Install continuity with another Python."
        )
    return sqlite3


class Index:
    """An open index. Any sqlite3.Error also means that the file is best thrown away."""

    def __init__(self, path: Path | str, view: WorkTreeView) -> None:
        self._view = view
        self.db: Connection = sqlite().connect(path, timeout=60)
        self._latest: dict[str, list[_Relative]] = {}  # by lineage
        self._known: dict[bytes, Version] = {}  # by name, as the last refresh found them

    def refresh(self, progress: Progress) -> Refresh:
        """Take in new and edited handoffs and forget deleted ones, in one transaction."""
        self.db.execute("PRAGMA synchronous = OFF")  # a kill is safe; a power cut costs a rebuild
        if self._value("PRAGMA user_version") != _VERSION:
            if self._value("SELECT count(*) FROM sqlite_master"):
                raise Unsound
            self.db.executescript(_SCHEMA)
        self._known = known = dict(self.db.execute("SELECT name, version FROM handoffs"))
        view = self._view
        versions = self._versions()
        for key in known.keys() - versions.keys():  # one that a file hides has a second name
            if self._is_hidden(key) and (blob := view.archive.blob_of(os.fsdecode(key))):
                versions[key] = blob
        changed = [name for name, version in versions.items() if known.get(name) != version]
        gone = known.keys() - versions.keys()
        report = Refresh(removed=len(gone))
        names = sorted(map(os.fsdecode, changed))
        with self.db:
            for key in gone:
                self._remove(key)
            for batch in _batches(progress(view.archive.contents(names), len(names))):
                self._take_in(batch, versions, report)
                seen = (
                    (n, c) for n, c in batch if isinstance(c, bytes) and n in view.archive.in_folder
                )
                for name in filter(None, (view.archive.hidden_by(*each) for each in seen)):
                    versions[os.fsencode(name)] = view.archive.blob_of(name)
                    self._take_in(list(view.archive.contents([name])), versions, report)
        report.total = len(versions) - len(report.skipped)
        return report

    def _is_hidden(self, key: bytes) -> bool:
        return f"{os.fsdecode(key).rpartition('-')[0]}.md" in self._view.archive.in_folder

    def verify(self) -> None:
        """Raise Unsound unless the file is sound and says what the archive says."""
        with self.db:
            self.db.execute("INSERT INTO texts (texts) VALUES ('integrity-check')")
        if self._value("PRAGMA integrity_check") != "ok":
            raise Unsound("it is corrupt")
        stored = "SELECT text FROM texts WHERE rowid = (SELECT id FROM handoffs WHERE name = ?)"
        for batch in self._view.archive.newest_first():
            for handoff in batch:
                text = terms.searchable(own_words(handoff))
                if self._value(stored, os.fsencode(handoff.name)) != text:
                    raise Unsound(f"its copy of {handoff.name} differs")

    def timeline(self, filters: Filters) -> list[Hit]:
        """Handoffs, the newest first."""
        where, values = _conditions(filters)
        sql = f"SELECT {_SHOWN} FROM handoffs WHERE {where} ORDER BY position DESC LIMIT ?"
        rows = self.db.execute(sql, [*values, filters.limit or -1])
        return [Hit(os.fsdecode(name), *others) for name, *others in rows]

    def search(self, query: Query, filters: Filters, fold: bool) -> list[Hit]:
        """The best matches first."""
        where, values = _conditions(filters)
        tests = ["instr(text, ?)" for _ in query.signs]
        wanted = query.signs
        if query.match:
            tests.insert(0, "texts MATCH ?")
            wanted = [query.match, *wanted]
        if not wanted:
            return []
        # Beside max(), SQLite takes the other columns from that same row: the newest.
        sql = f"""
            SELECT id, count(*) - 1, max(position), {_SHOWN} FROM (
                SELECT rowid AS id, {"rank" if query.match else 0} AS score
                FROM texts WHERE {" AND ".join(tests)} LIMIT -1
            ) JOIN handoffs USING (id) WHERE {where}
            GROUP BY {"family" if fold else "id"} ORDER BY score, position DESC LIMIT ?"""
        rows = self.db.execute(sql, [*wanted, *values, filters.limit or -1]).fetchall()
        hits = []
        for id, similar, _, name, *others in rows:
            hit = Hit(os.fsdecode(name), *others)
            hit.snippet = self._snippet(id, query)
            hit.similar = similar
            hits.append(hit)
        return hits

    def _snippet(self, id: int, query: Query) -> str:
        if query.match:
            sql = "SELECT snippet(texts, 0, ?, ?, '…', 20) FROM texts(?) WHERE rowid = ?"
            return terms.readable(self._value(sql, START, END, query.match, id))
        text = self._value("SELECT text FROM texts WHERE rowid = ?", id)
        before, sign, after = text.partition(query.signs[0])
        return terms.readable(f"…{before[-60:]}{START}{sign}{END}{after[:60]}…")

    def _versions(self) -> dict[bytes, Version]:
        """For each name, something that changes when its content does."""
        view = self._view
        folder = os.fsencode(self._view.archive.folder) + b"/"
        pruned = view.archive.in_ref.keys() - view.archive.in_folder
        versions: dict[bytes, Version] = {os.fsencode(n): view.archive.in_ref[n] for n in pruned}
        versions |= {os.fsencode(n): each.blob for n, each in view.archive.fetched.items()}
        for name in map(os.fsencode, view.archive.in_folder):
            try:
                stat = os.stat(folder + name)
            except FileNotFoundError:  # a cleanup is running beside us
                continue
            versions[name] = hash((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        return versions

    def _remove(self, name: bytes) -> None:
        if id := self._value("SELECT id FROM handoffs WHERE name = ?", name):
            self.db.execute("DELETE FROM texts WHERE rowid = ?", (id,))
            self.db.execute("DELETE FROM handoffs WHERE id = ?", (id,))

    def _take_in(
        self,
        batch: list[tuple[str, bytes | ContinuityError]],
        versions: dict[bytes, Version],
        report: Refresh,
    ) -> None:
        like = self._view.archive.ref.tip if self._view.archive.ref else ""
        new = []
        for name, content in batch:
            key = os.fsencode(name)
            blob = blob_id(content, like) if isinstance(content, bytes) else ""
            if key in self._known:
                # A handoff that has only been pruned, or touched, need not be read again.
                same = "UPDATE handoffs SET version = ? WHERE name = ? AND blob = ?"
                if self.db.execute(same, (versions[key], key, blob)).rowcount:
                    continue
                self._remove(key)
            try:
                handoff = handoff_from(name, content)
                new.append(_Arrival(handoff, versions[key], blob, handoff.order()))
            except ContinuityError as error:
                report.skipped.append(str(error))
        new.sort(key=lambda entry: entry.position)
        texts = [terms.searchable(own_words(entry.handoff)) for entry in new]
        rows = [self._row(entry, text) for entry, text in zip(new, texts, strict=True)]
        ids = [self.db.execute(_INSERT, row).lastrowid for row in rows]
        self.db.executemany(
            "INSERT INTO texts (rowid, text) VALUES (?, ?)", zip(ids, texts, strict=True)
        )
        report.added += len(new)

    def _row(self, arrival: _Arrival, text: str) -> tuple[Any, ...]:
        handoff, version, blob, position = arrival
        name, header, _ = handoff
        date = utc_stamp(header.date) if header.date else None
        lineage = f"{header.worktree} {header.branch}"
        words = set(text[:200_000].split())
        threshold = _ALIKE_SNAPSHOTS if header.is_automatic else _ALIKE_BY_HAND
        relatives = self._relatives(lineage, position)
        alike = (r.family for r in relatives if terms.is_near_copy(words, r.words, threshold))
        # A family is named after its first member's content, since row ids get used again.
        family = next(alike, None) or int(blob[:15], 16)
        relatives[:] = [_Relative(family, words), *(r for r in relatives if r.family != family)][:3]
        trigger = header.trigger.encode(errors="replace").decode()  # it may come from a file name
        return (
            *(os.fsencode(name), version, blob, position, lineage, family, date, trigger),
            *(header.status, header.session_id, header.branch, summary_of(handoff)),
            *(header.worktree, header.shared),
        )

    def _relatives(self, lineage: str, position: str) -> list[_Relative]:
        """The last few handoffs of the same work tree and branch, the latest first."""
        if lineage not in self._latest:
            sql = """SELECT family, (SELECT text FROM texts WHERE rowid = id) FROM handoffs
                WHERE lineage = ? AND position <= ? ORDER BY position DESC LIMIT 3"""
            rows = self.db.execute(sql, (lineage, position))
            self._latest[lineage] = [
                _Relative(f, set((text or "")[:200_000].split())) for f, text in rows
            ]
        return self._latest[lineage]

    def _value(self, sql: str, *values: Any) -> Any:
        row = self.db.execute(sql, values).fetchone()
        return row[0] if row else None


def _batches(
    contents: Iterable[tuple[str, bytes | ContinuityError]],
) -> Iterator[list[tuple[str, bytes | ContinuityError]]]:
    batch = []
    size = 0
    for name, content in contents:
        batch.append((name, content))
        if isinstance(content, bytes):
            size += len(content)
        if len(batch) == _BATCH or size > _LARGEST_BATCH:
            yield batch
            batch = []
            size = 0
    yield batch


def _conditions(filters: Filters) -> tuple[str, list[Any]]:
    since = filters.since and utc_stamp(filters.since)
    tests = {"date >= ?": since, '"trigger" = ?': filters.trigger, "branch = ?": filters.branch}
    given = {test: value for test, value in tests.items() if value}
    return " AND ".join([_ONCE, *given]), list(given.values())
