"""The handoffs that `sync` has fetched. They are a stranger's, so every name is checked."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

from handoff_tools.archive.ref_names import FROM
from handoff_tools.git.repository import SUBJECT, Git
from handoff_tools.handoffs.header import handoff_names
from handoff_tools.system import files
from handoff_tools.system.memory import Memory
from handoff_tools.system.text import one_line, printable

CLONE_ID = "[0-9a-z][0-9a-z-]{0,39}"
_MONTH = r"(?:\d{4}-\d\d|undated)"
_NAME = r"\w[\w.+-]{0,180}"  # it is shown inside commands that an agent may run
_MOST_MONTHS = 240


class Clone(NamedTuple):
    """Another clone, as it was when last fetched."""

    id: str
    commit: str
    person: str

    @property
    def whose(self) -> str:
        """Who it says it is. One person often has several clones."""
        return f"{self.person or 'someone'}, clone {self.id[:8]}"


class Fetched(NamedTuple):
    """One of its handoffs."""

    name: str
    blob: str
    whose: str


def memory_of(git: Git) -> Memory:
    """What all of a clone's projects and work trees share of syncing, as they share the refs."""
    return Memory(f"{git.common_dir}/continuity-sync")


def locked(git: Git) -> AbstractContextManager[None]:
    """Keep other syncs out. It is not the archive's lock, so no hook waits for the network."""
    os.makedirs(folder := memory_of(git).folder, exist_ok=True)
    return files.locked(folder)


def clones(git: Git) -> list[Clone]:
    """The fetched clones. Where `sync` has never run, git is not asked."""
    if not memory_of(git).has("clone"):
        return []
    listing = git.run(
        "for-each-ref", "--format=%(objecttype) %(objectname) %(refname) %(committername)", FROM
    )
    return [
        Clone(id, commit, one_line(re.sub(r"[^\w .'@-]", "", printable(person)), 40))
        for commit, id, person in re.findall(rf"(?m)^commit (\w+) {FROM}({CLONE_ID}) (.*)", listing)
    ]


def handoffs_of(git: Git, clone: Clone, prefix: str) -> list[Fetched]:
    """One project's handoffs. No recursion, as a few nested trees can list millions of paths."""
    root = f"{clone.commit}:handoffs/{prefix}"
    listing = git.run("ls-tree", "-z", root, ok=(0, 128))
    months = re.findall(rf"(?a)(?:^|\0)040000 tree \w+\t({_MONTH})(?=\0)", listing)[-_MOST_MONTHS:]
    listing = git.run("ls-tree", "-z", root, "--", *(f"{m}/" for m in months)) if months else ""
    entries = re.findall(rf"(?:^|\0)100644 blob (\w+)\t{_MONTH}/({_NAME})(?=\0)", listing)
    names = handoff_names([name for _, name in entries])
    return [Fetched(name, blob, clone.whose) for blob, name in entries if name in names]


def holding(
    git: Git, clone: Clone, prefix: str, holds: Callable[[bytes], bool], limit: int
) -> list[Fetched]:
    """Those of a clone's handoffs that hold a text."""
    found = handoffs_of(git, clone, prefix)
    contents = git.blobs([each.blob for each in found], limit)
    return [each for each, data in zip(found, contents, strict=True) if holds(data or b"")]


def erase(git: Git, clone: Clone, prefix: str, blobs: set[str]) -> None:
    """Make our copy of a clone's ref one commit without these handoffs, still in its name."""

    def without(tree: str, folders: list[str]) -> str:
        entries = []
        for entry in git.records("ls-tree", "-z", tree):
            about, _, name = entry.partition("\t")
            _, kind, id = about.split()
            if kind == "tree" and folders and re.fullmatch(folders[0], name):
                entries.append(f"040000 tree {without(id, folders[1:])}\t{name}\0")
            elif id not in blobs and "/" not in name:
                entries.append(f"{entry}\0")
        return git.run("mktree", "-z", stdin="".join(entries))

    folders = ["handoffs", *map(re.escape, prefix.split("/")[:-1]), _MONTH]
    commit = commit_of(git, without(clone.commit, folders), clone.person, "forget")
    git.run("update-ref", "--no-deref", FROM + clone.id, commit, clone.commit)
    git.run("reflog", "expire", "--expire=now", "--rewrite", FROM + clone.id, ok=(0, 1, 128, 255))


def commit_of(git: Git, tree: str, person: str, what: str, parent: str = "") -> str:
    """An unsigned commit in a person's name. It gives away no address."""
    name = person if re.search(r"\w", person) else "someone"
    who = f"author.name={name}", f"committer.name={name}"
    where = "author.email=continuity@localhost", "committer.email=continuity@localhost"
    options = [word for setting in (*who, *where) for word in ("-c", setting)]
    parents = ["-p", parent] if parent else []
    return git.run(*options, "commit-tree", "--no-gpg-sign", *parents, "-m", SUBJECT + what, tree)
