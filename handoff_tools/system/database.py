"""Reads a client's SQLite file, which it may be writing, and which may hold its logins."""

import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

_TIMEOUT = 2  # seconds, for a writer's lock


@contextmanager
def reading(path: str, *tables: str) -> Iterator[Any]:
    """One consistent view of these tables, and of no others. Every failure is an OSError."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(0, "it is not a file", path)
    try:
        import sqlite3
    except ImportError as error:
        raise OSError(0, "this Python was built without SQLite", path) from error

    def authorise(action: int, table: str | None, *_: object) -> int:
        is_other = action == sqlite3.SQLITE_READ and table not in (*tables, "sqlite_master")
        return sqlite3.SQLITE_DENY if is_other else sqlite3.SQLITE_OK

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
        raise OSError(0, str(error), path) from error


def table_names(database: Any) -> set[str]:
    """Those of all tables in an open database."""
    return {row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type='table'")}
