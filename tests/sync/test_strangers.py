"""Whatever another clone has published may be anything."""

import json
import re

import pytest
from machines import CLONES, leave_machine
from story import Story

NAME = "2026-01-01-00-00-00-aaaa"
ABOUT = {"format": 3, "date": "2026-01-01T00:00:00+00:00", "project": "", "worktree": "w00000000"}
ABOUT |= {"branch": "main", "cause": "asked", "digest": "", "files": 2}


class Trees:
    """Builds what git's own commands would refuse to."""

    def __init__(self, origin):
        self.origin = origin

    def file(self, text, mode="100644"):
        return f"{mode} blob " + self.origin.git("hash-object", "-w", "--stdin", stdin=text)

    def folder(self, entries):
        lines = "".join(f"{entry}\t{name}\n" for name, entry in entries.items())
        return "040000 tree " + self.origin.git("mktree", stdin=lines)

    def bomb(self, leaf):
        for _ in range(10):
            leaf = self.folder(dict.fromkeys("abcdefghij", leaf))
        return leaf

    def copy(self, after, **about):
        files = {"good.py": self.file("good\n")} | after
        return self.folder(
            {"about.json": self.file(json.dumps(ABOUT | about)), "after": self.folder(files)}
        )

    def publish(self, root, ref=CLONES + "stranger"):
        commit = self.origin.git("commit-tree", "-m", "x", self.folder(root).split()[2])
        self.origin.git("update-ref", ref, commit)


@pytest.fixture
def trees(origin):
    return Trees(origin)


BAD_FILES = {
    "../outside": lambda t: {"..": t.folder({"outside": t.file("x")})},
    ".git/hooks/x": lambda t: {".git": t.folder({"hooks": t.folder({"x": t.file("x")})})},
    ".GIT/config": lambda t: {".GIT": t.folder({"config": t.file("x")})},
    "link": lambda t: {"link": t.file("/etc", "120000")},
    "module": lambda t: {"module": f"160000 commit {'1' * 40}"},
    "huge": lambda t: {"huge": t.file("x" * 6 * 2**20)},
    "nnnn": lambda t: {"n" * 300: t.file("x")},
    "conductor/continuity.toml": lambda t: {"conductor": t.folder({"continuity.toml": t.file("")})},
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_and_the_rest_is_restored(laptop, trees, name):
    trees.publish({"work": trees.folder({NAME: trees.copy(BAD_FILES[name](trees))})})
    assert f"Passed over '{name}" in laptop.run("sync", "--fetch-only").stderr
    assert not (laptop.root / "good.py").exists()
    before = set(laptop.root.parent.glob("*")) | set(laptop.root.glob("*"))
    assert f"Not kept: {name}" in laptop.out("work", "restore", NAME)
    after = set(laptop.root.parent.glob("*")) | set(laptop.root.glob("*"))
    assert after - before == {laptop.root / "good.py"}
    assert not (laptop.root / ".git/hooks/x").exists()


BAD_COPIES = {
    "bomb": lambda t: t.copy({"a": t.bomb(t.file("x"))}),
    "empty bomb": lambda t: t.copy({"a": t.bomb(t.folder({}))}),
    "nested": lambda t: t.folder({"about.json": t.file("[" * 200_000)}),
    "huge": lambda t: t.copy({}, digest="x" * 2 * 2**20),
    "folder": lambda t: t.folder({"about.json": t.folder({"x": t.file("")})}),
    "option": lambda t: t.copy({}, branch="--orphan=x"),
    "date": lambda t: t.copy({}, date="soon"),
    "file": lambda t: t.file("x"),
}


@pytest.mark.parametrize("kind", BAD_COPIES)
def test_a_bad_copy_is_named_and_stops_nothing(laptop, trees, kind):
    bad = "2026-02-02-00-00-00-bbbb"
    trees.publish({"work": trees.folder({NAME: trees.copy({}), bad: BAD_COPIES[kind](trees)})})
    laptop.run("save", "--next", "Ship")
    assert bad in laptop.run("sync", "--yes").stderr
    assert "Nothing new" in laptop.out("sync")
    assert "Ship" in laptop.out("load")
    assert [copy["name"] for copy in laptop.json("work", "list")] == [NAME]
    laptop.run("forget", "walrus", "--yes")


def test_odd_refs_and_handoffs_are_named(laptop, origin, trees):
    header = "---\nsession_id: s\ntrigger: manual\nformat: 3\nworktree: w1\ntranscript: 1@1\n---\n"
    nested = f"{header}\n## Session Data\n\n```json\n{'[' * 100_000}\n```\n"
    month = {
        "2026-01-01-00-00-manual.md": trees.file(nested),
        "2026-01-02-00-00-manual.md": trees.file("#" * 9 * 2**20),
        "link.md": trees.file("/etc/passwd", "120000"),
    }
    trees.publish({"handoffs": trees.folder({"2026-01": trees.folder(month)})})
    trees.publish({}, "refs/continuity/commits/stranger/branch--f")
    trees.publish({}, CLONES + "Odd/name")
    origin.git("update-ref", CLONES + "blob", trees.file("x").split()[2])
    warnings = laptop.run("sync", "--fetch-only").stderr
    for name in *month, "branch--f", "Odd/name", "clones/blob":
        assert name in warnings
    laptop.run("load")
    laptop.run("tasks")


def test_a_ref_that_git_rejects_stops_no_other(laptop, clone, trees):
    server = clone("server")
    server.run("handoff", "theirs", "--share", "none")
    server.run("sync", "--yes")
    trees.publish({".git": trees.file("x")})
    laptop.git("config", "fetch.fsckObjects", "true")
    done = laptop.run("sync", "--yes")
    assert "Not fetched: refs/continuity/clones/stranger" in done.stderr
    assert "Fetched 1 handoff" in done.stdout


@pytest.mark.parametrize("kind", ["bomb", "git folder"])
def test_bad_commits_are_not_checked_out(pair, origin, trees, kind):
    laptop, server = pair
    Story(laptop).user("Add CSV export").git("switch", "-c", "csv").edit("csv.py").kill()
    laptop.run("sync", "--work", "--yes")
    leave_machine()
    (ref,) = origin.git("for-each-ref", "--format=%(refname)", "refs/continuity/commits").split()
    bad = trees.folder({"x": trees.file("x")})
    trees.publish({"a": trees.bomb(bad)} if kind == "bomb" else {".git": bad}, ref)
    assert ("Passed over" in server.run("sync", "--fetch-only").stderr) == (kind == "bomb")
    server.run("load")
    server.run("continue", "--yes", code=None)
    assert server.git("rev-parse", "HEAD") == server.git("rev-parse", "origin/main")
    assert not (server.root / ".git/x").exists()


def test_forget_reaches_fetched_work(pair):
    laptop, server = pair
    laptop.write("notes.txt", "a walrus\n")
    laptop.write("draft.py", "otter\n")
    laptop.run("sync", "--work", "--yes")
    server.run("sync", "--fetch-only")
    server.run("forget", "walrus", "--yes")
    assert "walrus" not in server.git("cat-file", "--batch-all-objects", "--batch")
    laptop.write("draft.py", "otters\n")
    laptop.run("sync")
    server.run("sync", "--fetch-only")
    assert "walrus" not in server.git("cat-file", "--batch-all-objects", "--batch")
    assert "otters" in server.out("work", "diff")


def test_commits_with_no_date_do_not_stop_the_task(pair, origin):
    laptop, server = pair
    Story(laptop).user("Add CSV export").edit("csv.py").kill()
    laptop.run("sync", "--work", "--yes")
    leave_machine()
    for ref in origin.git("for-each-ref", "--format=%(refname)", "refs/continuity").split():
        text = re.sub(r"(?m)^(committer .*>).*", r"\1 never", origin.git("cat-file", "commit", ref))
        options = "-t", "commit", "-w", "--literally", "--stdin"
        origin.git("update-ref", ref, origin.git("hash-object", *options, stdin=text))
    assert "no date" in server.run("sync", "--fetch-only").stderr
    server.run("continue", "--yes")
    assert (server.root / "csv.py").exists()
