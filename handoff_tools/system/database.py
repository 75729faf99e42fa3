"""Reads a client's SQLite file, which it may be writing, and which may hold its logins."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

_TIMEOUT = 2  # seconds, for a writer's lock


@contextmanager
def reading(path: str, *tables: str) -> Iterator[Any]:
    """One consistent view of these tables, and of no others. Every failure is an OSError."""
    try:
        import sqlite3
    except ImportError as error:
        raise OSError(f"This Python was built without SQLite, so it cannot read {path}") from error

    def authorise(action: int, table: str | None, *_: object) -> int:
        is_other = action == sqlite3.SQLITE_READ and table not in tables
        return sqlite3.SQLITE_DENY if is_other else sqlite3.SQLITE_OK

    if not os.path.isfile(path):
        raise FileNotFoundError(f"{path} is not a file")
    # Not `immutable`: after a kill, everything may still be in the write-ahead log.
    escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(os.path.abspath(path)))
    try:
        with closing(
            sqlite3.connect(f"file:{escaped}?mode=ro", timeout=_TIMEOUT, uri=True)
        ) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.set_authorizer(authorise)
            database.execute("BEGIN")
            yield database
    except (sqlite3.Error, UnicodeError) as error:
        raise OSError(f"{path} cannot be read ({error})") from error
