"""Finds sessions in opencode's databases. One file may hold the tables of both versions."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from handoff_tools.clients.opencode.schema import Schema, time_of
from handoff_tools.clients.opencode.v1 import Version1
from handoff_tools.clients.opencode.v2 import Version2
from handoff_tools.system import database
from handoff_tools.system.files import Json

AROUND = "parent_id IS NULL AND 1 IN (instr(directory || '/', ?1), instr(?1, directory || '/'))"
CHILDREN = "parent_id = ?"
NAMED = "id = ?"
LATEST = "parent_id IS NULL ORDER BY time_updated DESC LIMIT 1"
USUAL_FILE = "opencode.db"

_SCHEMAS = Version2(), Version1()
# Others hold logins.
_TABLES = [name for s in _SCHEMAS for name in (s.session_table, s.text_table, *s.other_tables)]


class Stored(NamedTuple):
    """A session. Its `path` is `FILE#SESSION`, and the file's own date says nothing of it."""

    path: str
    modified: float
    version: str


class Opened(NamedTuple):
    """A session's row, in a database that is open."""

    schema: Schema
    tables: Any
    session: Json


def sessions(file: str, which: str, *values: str) -> list[Stored]:
    """The latest first. Version 2 copies those of version 1; of two, the last changed counts."""
    found: dict[str, Stored] = {}
    with database.reading(file, *_TABLES) as tables:
        names = database.table_names(tables)
        for schema in (each for each in _SCHEMAS if each.session_table in names):
            query = f"SELECT * FROM {schema.session_table} WHERE {which}"
            for session in map(dict, tables.execute(query, values)):
                id = str(session.get("id"))
                changed, version = schema.last_change(tables, session | {"id": id})
                modified = max(changed, time_of(session.get("time_created"))) / 1000
                if id not in found or modified >= found[id].modified:
                    found[id] = Stored(f"{file}#{schema.prefix}{id}", modified, version)
    return sorted(found.values(), key=lambda each: -each.modified)


def check_tables(file: str) -> None:
    """Raise OSError if a database keeps sessions in tables that we do not know."""
    with database.reading(file) as tables:
        names = database.table_names(tables)
    of_sessions = {name for name in names if re.fullmatch(r"sessions?(?:_v\d+)?", name)}
    # Under another name, it may be a plugin's database.
    has_lost_them = names and not of_sessions and os.path.basename(file) == USUAL_FILE
    if has_lost_them or not of_sessions <= set(_TABLES):
        raise OSError(0, "it has tables that continuity does not know", file)


@contextmanager
def opened(path: str) -> Iterator[Opened]:
    """The session at a transcript's path."""
    file, _, name = path.rpartition("#")
    schema = next(each for each in _SCHEMAS if name.startswith(each.prefix))
    with database.reading(file, *_TABLES) as tables:
        query = f"SELECT * FROM {schema.session_table} WHERE {NAMED}"
        if not (row := tables.execute(query, [name.removeprefix(schema.prefix)]).fetchone()):
            raise FileNotFoundError(f"{path} has been deleted")
        yield Opened(schema, tables, dict(row))


def file_of(path: str) -> str:
    """The database in a transcript's path."""
    return path.rpartition("#")[0]


def id_in(path: str) -> str:
    """The session's id in it."""
    return path.rpartition("#")[2].removeprefix(Version2.prefix)
