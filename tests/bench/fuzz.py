"""Mutates real inputs at random, and checks what must hold for any input."""

import json
import re
import sqlite3
import time
from contextlib import closing, suppress
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

from ledger_maker import AWKWARD, make_ledger
from sandbox import PROGRAMS, ROOT, SAMPLES, ago, make_database, name_of

from handoff_tools import ContinuityError
from handoff_tools.clients import client_named
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.handoffs.header import Header
from handoff_tools.handoffs.session_data import section_for, session_in
from handoff_tools.handoffs.writing import Content, render
from handoff_tools.jobs.recover import recover
from handoff_tools.ledger.deadlines import deadline_of
from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.schedule import lines as crontab
from handoff_tools.schedule.expression import Schedule

LEDGERS = [path.read_bytes().decode() for path in sorted(ROOT.glob("tests/ledgers/*.md"))]
SCRAPS = [
    *AWKWARD,
    *("\n", "\r\n", "\t", "    ", "\n- ", "\n## ", "|", ":", "**", "`", ">", "\\", "<br>", "[ ] "),
    *("\x00", "\x0c", "\x85", "\xa0", "\u2028", "\ufeff", "\n===\n", " by 9999-12-31 25:00"),
]
CELLS = [None, -1, 2**62, 1e308, "x", "{}", '{"messageID": []}', b"\xff"]
VALUES = [None, True, -1, 1e308, "", "x", "\ud800", [], {}, [None], [[]], {"type": []}]


def mutated(text, random):
    for _ in range(random.randint(1, 6)):
        start, source = random.randint(0, len(text)), random.randint(0, len(text))
        new = random.choice([random.choice(SCRAPS), text[source : source + 40], ""])
        text = text[:start] + new + text[start + random.choice([0, 0, 1, 20]) :]
    return text


def ledger(random, _place):
    """Any text reads, its handoff has its items, and an edit is either right or refused."""
    text = mutated(random.choice([random.choice(LEDGERS), make_ledger(random)[0]]), random)
    state = read(text)
    handoff = render(Header(ago(), "id", "manual", "complete"), Content(state))
    assert all(word in handoff for word in re.findall(r"word\d+x", text))
    assert read(handoff).as_dict() == state.as_dict()
    for item in state.items:
        deadline_of(item.text, ago())
    with suppress(ContinuityError):
        (editor := Editor(text)).add(Field.BLOCKED, "a fresh blocker")
        assert "a fresh blocker" in read(editor.text).texts(Field.BLOCKED)


def reshaped(line, random):
    """A JSON record with one value replaced, or one key renamed."""
    record = node = json.loads(line)
    while isinstance(node, dict | list) and node:
        parent, key = (
            node,
            random.choice(list(node if isinstance(node, dict) else range(len(node)))),
        )
        node = node[key] if random.random() < 0.8 else None
    if isinstance(parent, dict) and random.random() < 0.2:
        parent[f"{key}_renamed"] = parent.pop(key)
    else:
        parent[key] = random.choice(VALUES)
    return json.dumps(record)


def damaged_lines(client, random, path):
    lines = random.choice(sorted(SAMPLES.glob(f"{client}/*/transcript.jsonl"))).read_text()
    lines = lines.split("\n")[:-1]
    for number in random.sample(range(len(lines)), 4):
        lines[number] = reshaped(lines[number], random)
    text = "\n".join(lines)
    path.write_bytes((mutated(text, random) if random.random() < 0.3 else text).encode())


def columns_of(table, database):
    return [row[1] for row in database.execute(f"PRAGMA table_info({table})")]


def damaged_database(client, random, path):
    make_database(path, random.choice(sorted(SAMPLES.glob(f"{client}/*/*.sql"))).read_text())
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for table in ["message", "part"] if client == "opencode" else ["session_message"]:
            for id, data in random.sample(
                list(database.execute(f"SELECT id, data FROM {table}")), 2
            ):
                column, value = random.choice(
                    [("data", reshaped(data, random))] * 6
                    + [("data", mutated(data, random))]
                    + [(random.choice(columns_of(table, database)), random.choice(CELLS))]
                )
                update = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE id = ?"
                database.execute(update, [value, id])
        if random.random() < 0.3:
            table = "session" if client == "opencode" else "session_v2"
            column = random.choice(columns_of(table, database))
            database.execute(f"UPDATE OR IGNORE {table} SET {column} = ?", [random.choice(CELLS)])
    if random.random() < 0.1:
        with open(path, "r+b") as file:
            file.seek(random.randrange(path.stat().st_size))
            file.write(random.randbytes(50))


def transcript(random, place, client):
    """Any damage gives findings or our own error, and a session that can be written."""
    path, out = place / "fuzzed", place / "repaired.jsonl"
    for old in path, out:
        old.unlink(missing_ok=True)
    (damaged_database if name_of(client) == "opencode" else damaged_lines)(client, random, path)
    with suppress(ContinuityError, OSError):  # the second is a database that cannot be read
        recover(Project.find(place), str(path), out, ago())
    with suppress(OSError):
        if found := client_named(name_of(client)).transcript_at(str(path)):
            found.client.version_in(found)
            session = Catalog(Project.find(place), ago()).session(found)
            assert session_in(section_for(session).encode().decode()) == session


def cron(random, _place):
    """Installing twice changes nothing, and removing gives the user's crontab back."""
    theirs = mutated("MAILTO=me\n# nightly\n0 3 * * * backup # continuity:other\n\n", random)
    project = Path(mutated("/srv/it's 100% ready", random))
    expression = " ".join(random.choice(["*", "*", mutated("1-5,7/2", random)]) for _ in range(5))
    with suppress(ContinuityError):
        Schedule.parse(expression, ago())
    with suppress(ContinuityError):
        ours = [crontab.line("* * * * *", {}, ["/bin/continuity", str(project)], project)]
        installed = crontab.with_lines(theirs, [project], ours)
        assert crontab.our_lines(installed, [project]) == ours
        assert crontab.with_lines(installed, [project], ours) == installed
        assert crontab.with_lines(installed, [project], []) == theirs


def reader(client):
    """A target for the transcripts of one program."""
    target = partial(transcript, client=client)
    target.__name__ = client
    return target


READERS = list(map(reader, PROGRAMS))
TARGETS = ledger, *READERS, cron


def run(place, seconds=180, targets=TARGETS):
    misses = []
    for target in targets:
        end = time.monotonic() + seconds
        for seed in count():
            try:
                target(Random(seed), place)
            except Exception as error:
                misses.append(f"{target.__name__}, seed {seed}: {error!r}")
            if time.monotonic() > end:
                break
        print(f"{target.__name__}: {seed + 1:,} inputs")
    return misses
