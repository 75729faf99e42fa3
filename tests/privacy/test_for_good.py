"""What was forgotten, or is off, stays out."""

import json
import random
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from sandbox import REF, Sandbox, ago
from story import Story

from handoff_tools.capture import run
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.privacy.forgotten import Forgotten, Trace
from handoff_tools.privacy.phrase import Phrase
from handoff_tools.project import opt_out

OFF = {"CONTINUITY_OFF": "1"}
GAPS = [" ", "  ", "\n", "\r\n", "\t", "\n> ", "\n  > > ", "<br>", "\N{NO-BREAK SPACE}", " \n\n "]


def stored(box):
    files = (path for path in box.root.glob("**/conductor/**/*") if path.is_file())
    texts = "".join(p.read_text(errors="replace") for p in files if p.name != "LEDGER.md")
    return texts + box.git("log", "-p", REF, code=None)


def turn_off(story, event="SessionStart", **more):
    payload = {"hook_event_name": event, "session_id": story.id, "transcript_path": str(story.path)}
    story.box.hook("claude", payload | more, env=OFF)
    return story


def fork_of(story):
    """As `claude --fork-session` makes one."""
    fork = Story(story.box, 0)
    rows = (
        json.loads(line) | {"sessionId": fork.id} for line in story.path.read_text().splitlines()
    )
    with fork.queue("Go on").path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    fork.last = story.last
    return fork


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_found_is_kept_out(seed):
    chance = random.Random(seed)
    parts = ["a", "b|c", r"b\|c", "é", ">", "->", "<b", "r>", "\\", "x" * 5, *GAPS]
    found = 0
    for _ in range(2_000):
        text = "".join(chance.choices(parts, k=12))
        start = chance.randrange(len(text))
        phrase = Phrase.of(text[start : start + 9])
        if len(phrase.words) < 4:
            continue
        trace = Trace.of(phrase)
        forgotten = Forgotten({trace}.copy)
        for each in text, re.sub(" ", lambda _: chance.choice(GAPS), text):
            found += phrase.is_in(each.encode())
            assert forgotten.are_in(each.encode()) >= phrase.is_in(each.encode())
            assert not phrase.is_in(forgotten.redact(each).encode())
    assert found > 1_000


@pytest.mark.parametrize("gap", ["\n", "\n> ", "\t", "\N{NO-BREAK SPACE}"], ids=repr)
@pytest.mark.parametrize("is_typed_so", [False, True])
def test_a_text_stays_out_however_it_is_wrapped(box, gap, is_typed_so):
    box.run("init")
    Story(box).user(f"We are buying{' ' if is_typed_so else gap}Pelican Corp next week.")
    box.run("snapshot")
    said = box.out("forget", f"buying{gap if is_typed_so else ' '}Pelican", "--yes")
    assert "Erased 1 handoff" in said
    box.run("snapshot")
    assert "We are [REDACTED] Corp" in stored(box)
    assert "Pelican" not in stored(box)


def test_a_text_that_only_our_own_wording_forms_stays_out(box, home):
    box.run("init")
    box.run("forget", "~/clients/acme", "--yes")
    box.run("forget", "pelican (1", "--yes")
    box.save(goal="Buy pelican", next=["Sign"])
    Story(box).user(f"Read {home}/clients/acme")
    box.run("snapshot")
    assert "Sign" in stored(box)
    assert "acme" not in stored(box) + box.out("load")
    assert "pelican (1" not in stored(box)


def test_a_run_that_waited_for_the_lock_reads_again(box, monkeypatch):
    box.run("init")
    Story(box).user("The door code is PELICAN")
    locked = run.WorkTreeView.locked

    def after_forget(project, now):
        box.run("forget", "PELICAN", "--yes")
        return locked(project, now)

    monkeypatch.setattr(run.WorkTreeView, "locked", after_forget)
    assert box.snapshot().written
    assert "PELICAN" not in stored(box)


def test_forget_covers_each_project_of_the_repository(box):
    api, web = Sandbox(box.root / "api"), Sandbox(box.root / "web")
    for each in api, web:
        each.archive.mkdir(parents=True)
        each.run("save", "--rule", "Never name AVOCET")
        Story(each).user("The client is AVOCET")
        each.run("snapshot", "--share", "none")
    assert "web/conductor/sessions/active/LEDGER.md" in api.out("forget", "AVOCET", "--yes")
    assert "AVOCET" not in stored(box)
    web.run("snapshot")
    assert "The client is [REDACTED]" in stored(web)
    assert "AVOCET" not in stored(box)


@pytest.mark.parametrize(
    "how", ["clone", "git init", "git init above", "move and clone", "no state"]
)
def test_both_outlive_the_clone(box, origin, place, home, how):
    if "git init" in how:
        box = Sandbox(place / "plain/project")
    box.run("init")
    box.run("forget", "EGRET", "--yes")
    turn_off(off := Story(box).user("HERON is private"))
    if how == "move and clone":
        box = Sandbox(box.root.rename(place / "moved"))
        box.run("snapshot")
    if "clone" in how:
        shutil.rmtree(box.root)
        origin.clone(box.root)
    elif "git init" in how:
        box.git("init", "-q", ".." if "above" in how else ".")
    if how in ("no state", "git init"):
        shutil.rmtree(home / ".local/state")
    box.run("init")
    off.user("HERON again")
    Story(box).user("Once more, EGRET")
    box.run("snapshot")
    assert "Once more, [REDACTED]" in stored(box)
    assert "HERON" not in stored(box)


def test_traces_that_came_with_a_clone_are_ignored(box, place):
    plain = Sandbox(place / "plain")
    plain.run("init")
    plain.run("forget", "Ship", "--yes")
    shutil.copytree(plain.root / "conductor", box.root / "conductor")
    box.git("add", "-f", "conductor/sessions/active/.memory")
    box.run("handoff", "--next", "Ship")
    assert "Ship" in box.out("show", "latest")


@pytest.mark.parametrize("by", ["snapshot", "its own hook"])
@pytest.mark.parametrize("is_original_gone", [False, True])
def test_a_fork_of_a_session_that_is_off_is_off(box, by, is_original_gone):
    box.run("init")
    story = turn_off(Story(box)).user("HERON is private").reply("Noted.")
    fork = fork_of(fork_of(story).user("HERON, first fork")).user("HERON, second fork")
    if is_original_gone:
        turn_off(story, "SessionEnd").path.unlink()
    Story(box).user("In the open")
    fork.hook("SessionEnd") if by == "its own hook" else box.run("snapshot")
    assert "HERON" not in stored(box) + (briefing := box.out("load"))
    assert "In the open" in briefing
    assert not fork.hook("SessionStart", source="resume")


def test_a_fork_that_is_off_leaves_its_parent_on(box):
    box.run("init")
    story = Story(box).user("In the open").reply("Noted.")
    fork = turn_off(fork_of(story), source="fork")
    box.run("snapshot")
    fork.time = ago(seconds=-1)
    fork_of(fork.user("HERON is private")).user("HERON again")
    story.user("Still in the open")
    box.run("snapshot")
    assert "Still in the open" in stored(box)
    assert "HERON" not in stored(box)


@pytest.mark.parametrize("off", ["original", "fork"])
def test_forks_in_opencode(box, off):
    box.run("init")
    with closing(sqlite3.connect(box.place_transcript("opencode", "normal"))) as tables, tables:
        ((id,),) = tables.execute("SELECT id FROM session WHERE parent_id IS NULL")
        changes = {
            "session": "id = 'fork', time_created = time_updated + 9000",
            "message": "id = id || 'f', session_id = 'fork'",
            "part": "id = id || 'f', session_id = 'fork', message_id = message_id || 'f', "
            "time_created = time_created + 9000",
        }
        for table, change in changes.items():
            tables.execute(f"CREATE TEMP TABLE copied AS SELECT * FROM {table}")
            tables.execute(f"UPDATE copied SET {change}")
            tables.execute(f"INSERT OR IGNORE INTO {table} SELECT * FROM copied")
            tables.execute("DROP TABLE copied")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "fork" if off == "fork" else id}
    box.hook("opencode", payload, env=OFF)
    box.run("snapshot")
    assert [hit["session_id"] for hit in box.json("log")] == ([id] if off == "fork" else [])


def test_a_word_that_is_overwritten_in_a_transcript_does_not_come_from_the_cache(box):
    box.run("init")
    story = Story(box).user("First")
    for number in range(400):
        story.run(f"ls {number}", "x" * 3_000)
        if number == 190:
            story.user("The name is PELICAN")
    assert "PELICAN" in box.out("load")
    story.path.write_text(story.path.read_text().replace("PELICAN", "XXXXXXX"))
    story.reply("Done.")
    assert "XXXXXXX" in box.snapshot().written[0].read_text()


def test_a_word_boundary_between_double_quotes(box):
    box.write("conductor/continuity.toml", r'redact = ["\bAcme\b"]')
    assert box.project().redact("Acme, not Acmes") == "[REDACTED], not Acmes"


@pytest.mark.parametrize("filter", ["tree:0", "blob:none"])
def test_forget_in_a_partial_clone(box, place, filter):
    for text in "one", "two":
        box.commit("HANDOFF.md", f"## Next\n- {text}\n")
    box.git("config", "uploadpack.allowFilter", "true")
    box.git("clone", "-q", f"--filter={filter}", f"file://{box.root}", place / "partial")
    partial = Sandbox(place / "partial")
    partial.run("handoff", "--summary", "PELICAN", "--share", "none")
    assert "was not searched" in partial.out("forget", "PELICAN", "--yes")
    assert "PELICAN" not in stored(partial)
    assert "PELICAN" not in partial.git("cat-file", "--batch-all-objects", "--batch")
    partial.git("fsck")


def test_forget_tells_of_kept_work_in_a_pack(box):
    path = box.write("notes.txt", "DUNLIN\n")
    box.run("work", "save")
    path.unlink()
    box.git("gc", "-q")
    assert "git gc --prune=now" in box.out("forget", "DUNLIN", "--yes")
    box.git("gc", "-q", "--prune=now")
    assert "DUNLIN" not in box.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("command", ["board", "uninstall --dry-run", "--version", "tasks"])
def test_any_command_notes_a_session_that_is_off_and_has_no_hooks(box, command):
    box.run("init")
    story = Story(box).user("Plan the walrus launch").edit("launch.py")
    box.run(*command.split(), env={"CONTINUITY_OFF": "1", "CLAUDE_CODE_SESSION_ID": story.id})
    story.kill()
    Story(box, 30).user("Mend the footer").edit("footer.py").kill()
    box.run("snapshot")
    archived = "".join(path.read_text() for path in box.handoffs())
    assert "footer" in archived
    assert "walrus" not in archived


def test_a_session_that_is_off_is_noted_from_a_deleted_folder_too(box):
    off = {"CONTINUITY_OFF": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
    box.shell("sh", "-ec", "mkdir d; cd d; rmdir ../d; continuity --version", env=off)
    assert opt_out.noted(str(box.root), None, opt_out.key_of("s1"))


def test_the_first_session_to_be_off_is_not_read_by_a_run_that_is_under_way(box):
    story = Story(box).user("Plan the walrus launch")
    project = box.project()
    catalog = Catalog(project, ago())
    (transcript,) = catalog.recent()
    opt_out.note(str(box.root), project.tree, opt_out.key_of(story.id))
    assert not catalog.session(transcript).said
