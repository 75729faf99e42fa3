"""Finds sessions in opencode's databases. One file may hold the tables of both versions."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from handoff_tools.clients.opencode.schema import Schema, time_of
from handoff_tools.system import database
from handoff_tools.system.files import Json

AROUND = "parent_id IS NULL AND 1 IN (instr(directory || '/', ?1), instr(?1, directory || '/'))"
CHILDREN = "parent_id = ?"
NAMED = "id = ?"
LATEST = "parent_id IS NULL ORDER BY time_updated DESC LIMIT 1"
USUAL_FILE = "opencode.db"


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
    with database.reading(file, *_tables()) as tables:
        for schema in _schemas_in(file, database.table_names(tables)):
            query = f"SELECT * FROM {schema.session_table} WHERE {which}"
            for session in map(dict, tables.execute(query, values)):
                id = str(session.get("id"))
                changed, version = schema.last_change(tables, session | {"id": id})
                modified = max(changed, time_of(session.get("time_created"))) / 1000
                if id not in found or modified >= found[id].modified:
                    found[id] = Stored(f"{file}#{schema.prefix}{id}", modified, version)
    return sorted(found.values(), key=lambda each: -each.modified)


def check(file: str) -> None:
    """Raise OSError if a database may hold sessions that `sessions` would not find."""
    with database.reading(file, *_tables()) as tables:
        names = database.table_names(tables)
        if not (schemas := _schemas_in(file, names)) and _may_be_a_plugins(file):
            return
        is_newer = any(re.fullmatch(r"session_v\d+", name) for name in names - set(_tables()))
        if is_newer or (names and not schemas):
            raise OSError(0, "it has tables that continuity does not know", file)
        for schema in schemas:
            query = f"SELECT directory FROM {schema.session_table} ORDER BY rowid DESC LIMIT 1"
            if (last := tables.execute(query).fetchone()) and not os.path.isabs(str(last[0])):
                raise OSError(0, "it names folders in a way that continuity does not know", file)


@contextmanager
def opened(path: str) -> Iterator[Opened]:
    """The session at a transcript's path."""
    file, _, name = path.rpartition("#")
    schema = _schema_of(name)
    with database.reading(file, *_tables()) as tables:
        query = f"SELECT * FROM {schema.session_table} WHERE {NAMED}"
        if not (row := tables.execute(query, [name.removeprefix(schema.prefix)]).fetchone()):
            raise FileNotFoundError(f"{path} has been deleted")
        yield Opened(schema, tables, dict(row))


def file_of(path: str) -> str:
    """The database in a transcript's path."""
    return path.rpartition("#")[0]


def id_in(path: str) -> str:
    """The session's id in it."""
    name = path.rpartition("#")[2]
    return name.removeprefix(_schema_of(name).prefix)


def _schemas() -> list[Schema]:
    # Imported late: the hook after a tool call reads no database.
    from handoff_tools.clients.opencode.v1 import Version1
    from handoff_tools.clients.opencode.v2 import Version2

    return [Version2(), Version1()]


def _tables() -> list[str]:
    """All that may be read. Others hold logins."""
    return [name for s in _schemas() for name in (s.session_table, s.text_table, *s.other_tables)]


def _schema_of(name: str) -> Schema:
    return next(each for each in _schemas() if name.startswith(each.prefix))


def _schemas_in(file: str, names: set[str]) -> list[Schema]:
    found = [each for each in _schemas() if each.session_table in names]
    return [each for each in found if each.text_table in names or not _may_be_a_plugins(file)]


def _may_be_a_plugins(file: str) -> bool:
    """Plugins name their databases just as opencode's other channels do."""
    return os.path.basename(file).startswith("opencode-")
