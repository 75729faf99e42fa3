"""The index and the files on disk: what has changed, is staged, is ignored or is filtered."""

import os
import re
from functools import partial
from typing import NamedTuple

from handoff_tools.git.objects import TreeEntry
from handoff_tools.git.repository import Git, Region, literal, literal_if_few
from handoff_tools.git.work_tree import work_tree_around
from handoff_tools.system.errors import GitError

_NOTES = {"?": "untracked", "A": "added", "D": "deleted", "U": "in conflict"}


class FileChange(NamedTuple):
    """A file that git or a transcript shows as touched."""

    path: str
    is_new: bool
    note: str


class GitStatus(NamedTuple):
    """A region's uncommitted changes, and how the branch stands to its upstream."""

    changes: list[FileChange]
    upstream: str = ""
    ahead: int = 0
    behind: int = 0


class Differences(NamedTuple):
    """What differs from HEAD. A file that HEAD lacks has no entry there."""

    in_head: dict[str, TreeEntry | None]
    repositories: list[str]  # submodules, and other repositories within this one
    untracked: set[str]  # those of `in_head` that the index lacks too
    staged: set[str]  # those that are as the index has them, or in conflict
    ignored: list[str]  # files, and folders with a slash at the end


class IgnoreRule(NamedTuple):
    """A pattern, the file that it stands in, and a path that it ignores."""

    source: str
    pattern: str
    path: str


class Staged(NamedTuple):
    """What the index holds for the user's next commit."""

    has_changes: bool
    has_conflicts: bool


def status(git: Git, region: Region) -> GitStatus:
    """What `git status` says, with paths relative to the region."""
    options = "-z", "--porcelain", "--branch", "--no-renames", "--untracked-files=all"
    branch, *entries = git.records("status", *options, "--", *region.pathspecs)
    changes = []
    for entry in entries:
        note = next((note for letter, note in _NOTES.items() if letter in entry[:2]), "modified")
        path = entry[3 + len(region.prefix) :]
        changes.append(FileChange(path, note in ("untracked", "added"), note))
    counts = dict(re.findall(r"[\[ ](ahead|behind) (\d+)", branch))
    upstream = branch.partition("...")[2].partition(" ")[0]
    return GitStatus(changes, upstream, int(counts.get("ahead", 0)), int(counts.get("behind", 0)))


def differences(git: Git, region: Region) -> Differences:
    """Each path that `git status` lists, apart from a file that is now ignored."""
    options = "-z", "--porcelain=v2", "--no-renames", "--untracked-files=all", "--ignored=matching"
    found = Differences({}, [], set(), set(), [])
    removed = set()  # from the index, and so either gone, untracked or ignored
    for line in git.records("status", *options, "--", *region.pathspecs):
        if line.startswith("!"):
            found.ignored.append(line[2:])
            continue
        if line.startswith("?"):
            path = line[2:]
            removed.discard(path)
            if path.endswith("/"):
                found.repositories.append(path)
            elif path not in found.in_head:  # else it has only been taken out of the index
                found.in_head[path] = None
                found.untracked.add(path)
            continue
        if line.startswith("1"):
            _, state, submodule, mode, _, _, id, _, path = line.split(" ", 8)
        elif line.startswith("u"):  # in a conflict, HEAD's is the second of three versions
            _, state, submodule, _, mode, _, _, _, id, _, path = line.split(" ", 10)
        else:
            continue
        if submodule.startswith("S"):
            found.repositories.append(f"{path}/")
            continue
        found.in_head[path] = TreeEntry(mode, id) if int(mode) else None
        if line.startswith("u") or state.endswith("."):
            found.staged.add(path)
        if state == "D.":
            removed.add(path)
    for path in removed:
        if os.path.isfile(git.top / path):
            del found.in_head[path]
    return found


def edited_in(git: Git, folder: str) -> set[str]:
    """The names of a folder's tracked files that are edited or staged, but for deletion."""
    options = "-z", "--porcelain", "--no-renames", "--untracked-files=no"
    entries = git.records("status", *options, "--", *literal([folder]))
    return {os.path.basename(entry[3:]) for entry in entries if entry[:2] != "D "}


def staged_otherwise(git: Git, paths: list[str]) -> list[str]:
    """Those of `paths` with a staged change, which the file on disk does not match."""
    if not (wanted := set(paths)):
        return []
    options = "-z", "--porcelain", "--no-renames", "--untracked-files=no"
    entries = git.records("status", *options, "--", *literal_if_few(wanted))
    states = {entry[3:]: entry[:2] for entry in entries if entry[3:] in wanted}
    return [
        path
        for path, state in states.items()
        if " " not in state or (state == "D " and os.path.lexists(git.top / path))
    ]


def staged_outside(git: Git, folder: str) -> Staged:
    """What is staged anywhere but in this folder."""
    options = "--cached", "-z", "--name-status", "--no-renames", "--no-ext-diff"
    states = git.records("diff", *options, "--", ".", f":(exclude,literal){folder}")[::2]
    return Staged(has_changes=bool(states), has_conflicts="U" in states)


def overlooked(git: Git, region: Region) -> list[str]:
    """The files that are marked assume-unchanged or skip-worktree, so that git sees no edit."""
    listing = git.run_bytes("ls-files", "-z", "-v", "--", *region.pathspecs)
    return list(map(os.fsdecode, re.findall(rb"\0[Sa-z] ([^\0]+)", b"\0" + listing)))


def stage(git: Git, paths: list[str], or_removal: bool = False) -> None:
    """Put these files, as they are on disk, into the index."""
    removal = ["--remove"] if or_removal else []
    git.run("update-index", "--add", *removal, "-z", "--stdin", stdin=_each_ended(paths))


def stage_removal(git: Git, paths: list[str]) -> None:
    """Take these files out of the index, whether or not they are on disk."""
    git.run("update-index", "--force-remove", "-z", "--stdin", stdin=_each_ended(paths))


def unstage(git: Git, paths: list[str]) -> None:
    """Give these files the entries that HEAD has for them."""
    from_stdin = "--pathspec-from-file=-", "--pathspec-file-nul"
    git.run("--literal-pathspecs", "reset", "-q", *from_stdin, stdin=_each_ended(paths))


def put_back(git: Git, paths: list[str]) -> None:
    """Make these files what the index has, or delete them if it lacks them. Nothing is kept."""
    wanted = set(paths)
    tracked = wanted.intersection(git.records("ls-files", "-z")) if paths else wanted
    for path in wanted - tracked:
        (git.top / path).unlink(missing_ok=True)
    for path in tracked:
        try:
            git.run("checkout-index", "-u", "--force", "--", path)
        except GitError:  # its filter fails, and a pointer is better than no file
            (git.top / path).write_bytes(git.run_bytes("cat-file", "blob", f":0:{path}"))


def ignored(git: Git, paths: list[str]) -> set[str]:
    """Those of `paths` that git ignores."""
    stdin = _each_ended([f"./{path}" for path in paths])
    check = partial(git.records, "check-ignore", "-z", "--stdin", stdin=stdin, ok=(0, 1, 128))
    # A large index is slow to read, and can only take a tracked file out of the answer.
    matches = check("--no-index") and check()
    return {path.removeprefix("./") for path in matches}


def ignore_rules_for(git: Git, paths: list[str]) -> list[IgnoreRule]:
    """The rule that ignores each of these paths, tracked or not, where one does."""
    stdin = _each_ended([f"./{path}" for path in paths])
    cells = git.records("check-ignore", "--no-index", "-v", "-z", "--stdin", stdin=stdin, ok=(0, 1))
    rules = map(IgnoreRule, cells[::4], cells[2::4], (path[2:] for path in cells[3::4]))
    return [rule for rule in rules if not rule.pattern.startswith("!")]


def filters_of(git: Git, paths: list[str]) -> dict[str, str]:
    """The name of the filter, such as git-crypt, that covers each of these paths, if one does."""
    if not paths:
        return {}
    cells = git.records("check-attr", "-z", "--stdin", "filter", stdin=_each_ended(paths))
    filters = zip(cells[::3], cells[2::3], strict=True)
    return {path: name for path, name in filters if name not in ("unspecified", "unset", "set")}


def may_encrypt(filter: str) -> bool:
    """Whether the committed copy of a file behind this filter may be secret."""
    return filter not in ("", "lfs")


def is_untracked(git: Git, path: str) -> bool:
    """Whether no repository, a submodule included, has brought a file. In doubt, one has."""
    path = os.path.realpath(path)
    tree = work_tree_around(os.path.dirname(path))
    owner = Git(tree) if tree and tree.top != str(git.top) else git
    try:
        return not owner.tracks(os.path.relpath(path, owner.top))
    except GitError:
        return False


def _each_ended(paths: list[str]) -> str:
    return "".join(f"{path}\0" for path in paths)
