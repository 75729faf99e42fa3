"""Random stories of a user, an agent, restores and undos, held against a simple model."""

import os
from contextlib import suppress
from random import Random

import pytest
from agent import WIPE, Agent, keeping, tree_of

OVERLOOKED = "local.ini"  # marked assume-unchanged
PATHS = ["app.py", "src/a.py", "src/dos.txt", "logo.bin", "link", "new/b.py", OVERLOOKED]
WIPES = [WIPE, "git checkout -q -- .", "rm -rf src new", "git stash -qu -- src; git stash drop -q"]


class Model:
    """It knows only the work tree as each step has left it, and every object that git can reach."""

    def __init__(self, box, random):
        self.box, self.random, self.agent = box, random, Agent(box)
        self.versions = 0

    def files(self):
        """Git may change a file's line ends, so the model overlooks them in what it reaches."""
        found = tree_of(self.box).items()
        return {path: file.encode() if isinstance(file, str) else file[0] for path, file in found}

    def blobs(self, *commits):
        listing = self.box.git("rev-list", "--objects", "--no-object-names", *commits)
        return set(listing.split())

    def is_among(self, content, blobs):
        forms = content, content.replace(b"\r\n", b"\n")
        paths = [self.box.write(f"../form{n}", form) for n, form in enumerate(forms)]
        return not blobs.isdisjoint(self.box.git("hash-object", "--no-filters", *paths).split())

    def assert_reachable(self, before):
        now, blobs = self.files(), self.blobs("--all", "--reflog")
        for path, content in before.items():
            assert now.get(path) == content or self.is_among(content, blobs), path

    def users_side(self):
        refs = self.box.git("for-each-ref", "refs/heads", "refs/stash")
        return refs, self.box.git("rev-parse", "HEAD"), (self.box.root / ".git/index").read_bytes()

    def edit(self, write):
        self.versions += 1
        path = self.random.choice(PATHS)
        if path == "link":
            with suppress(FileNotFoundError):
                os.unlink(self.box.root / path)
            os.symlink(f"target-{self.versions}", self.box.root / path)
        else:
            end = {"txt": b"\r\n", "bin": b"\0\xff"}.get(path[-3:], b"\n")
            write(path, b"version %d%s" % (self.versions, end))

    def user_edits(self):
        self.edit(self.box.write)

    def user_commits(self):
        self.box.shell("sh", "-c", "git add -A; git commit -qm step", code=None)

    def user_switches(self):
        self.box.git("checkout", "-q", self.random.choice(["main", "side"]), code=None)

    def agent_works(self):
        """An undo straight after the turn gives what the turn found, and can be reversed."""
        before = self.files()
        with self.agent.turn():
            if self.random.random() < 0.2:  # a question in another session
                Agent(self.box).prompt().stop()
            for _ in range(self.random.randint(1, 3)):
                self.random.choice(
                    [self.agent_edits] * 3 + [self.agent_wipes, self.agent_commits]
                )()
        after = self.files()
        self.assert_reachable(before)
        if after != before and self.random.random() < 0.6:
            said = self.run("undo")
            assert self.files() == before, said
            if self.random.random() < 0.4:
                self.run(*said.partition("To reverse this: continuity work ")[2].split())
                assert self.files() == after

    def agent_edits(self):
        self.edit(self.agent.write)

    def agent_wipes(self):
        self.random.choice([self.agent.run, self.agent.run_script])(self.random.choice(WIPES))

    def agent_commits(self):
        self.agent.run("git add -A; git commit -qm step")

    def loss_comes_back(self):
        """Whatever has happened so far, a new draft that is wiped is the latest loss."""
        self.versions += 1
        text = b"precious %d\n" % self.versions
        self.box.write(path := self.random.choice(PATHS[:2]), text)
        with self.agent.turn():
            self.agent.run(WIPE)
        self.bare_restore()
        assert self.files()[path] == text

    def bare_restore(self):
        before, committed = self.files(), self.blobs("--branches")
        self.run("restore")
        after = self.files()
        for path, content in before.items():
            assert path in after
            assert after[path] == content or self.is_among(content, committed), path

    def named_restore(self):
        if names := [copy["name"] for copy in self.box.json("work", "list")]:
            self.run("restore", self.random.choice(names), code=None)

    def late_undo(self):
        self.run("undo")

    def run(self, *words, **options):
        before, users = self.files(), self.users_side()
        kept = self.blobs("--glob=refs/continuity")
        said = self.box.out("work", *words, **options)
        assert self.users_side() == users
        self.assert_reachable(before)
        # Only the ref's own commit and top folder are replaced.
        assert len(kept - self.blobs("--glob=refs/continuity")) <= 2
        return said


def play(box, seed, length):
    random = Random(seed)
    box.commit(".gitattributes", "*.txt text eol=crlf\n")
    for path in "src/a.py", "logo.bin", OVERLOOKED:
        box.commit(path, f"{path}\n")
    box.commit("src/dos.txt", "dos\r\n")
    box.git("update-index", "--assume-unchanged", OVERLOOKED)
    keeping(box).git("branch", "side")
    model = Model(box, random)
    weights = {model.user_edits: 5, model.user_commits: 1, model.user_switches: 1}
    weights |= {model.agent_works: 4, model.loss_comes_back: 1}
    weights |= {model.bare_restore: 2, model.named_restore: 1, model.late_undo: 1}
    for step in random.choices(list(weights), list(weights.values()), k=length):
        step()
    assert any("Nothing to undo" in model.run("undo") for _ in range(length + 1))
    assert not box.git("fsck", "--strict", "--no-dangling")


@pytest.mark.parametrize("seed", range(int(os.environ.get("STORIES", "3"))))
def test_no_story_loses_a_version(box, seed):
    play(box, seed, length=24)
