"""Reads and writes git's blobs, trees and commits. None of it touches the index or a ref."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple

from handoff_tools.git.repository import Author, Git, Region, literal_if_few
from handoff_tools.system.errors import GitError

SUBJECT = "continuity: "  # starts the message of each of our commits

# The modes of a tree's entries.
FILE = "100644"
EXECUTABLE = "100755"
LINK = "120000"
FOLDER = "040000"
SUBMODULE = "160000"

IMPORT = "fast-import", "--quiet", "--done"

_NO_ADDRESS = "continuity@localhost"
_IDS_IN_A_PIPE = 200
_PAIRS_AT_ONCE = 40


class TreeEntry(NamedTuple):
    """A file or folder, as a tree lists it."""

    mode: str
    id: str


# What a commit does to each path: it gives it this content, blob id or entry, or deletes it.
Changes = Mapping[str, bytes | str | TreeEntry | None]


def files_in(git: Git, tree: str, paths: list[str] | None = None) -> dict[str, TreeEntry]:
    """The files below a tree or commit, or those at `paths`. Empty if there is no such tree."""
    if paths is None:
        return _listing(git, "-r", tree)
    wanted = set(paths)
    found = _listing(git, "-r", tree, "--", *literal_if_few(wanted))
    return {path: entry for path, entry in found.items() if path in wanted}


def children(git: Git, tree: str, folders: Iterable[str] = ()) -> dict[str, TreeEntry]:
    """What stands directly in a tree, or in these folders of it. Empty if there is no such tree."""
    return _listing(git, tree, "--", *(f"{folder}/" for folder in folders))


def _listing(git: Git, *arguments: str) -> dict[str, TreeEntry]:
    found = {}
    for line in git.records("ls-tree", "-z", *arguments, ok=(0, 128)):
        about, _, path = line.partition("\t")
        mode, _, id = about.split()
        found[path] = TreeEntry(mode, id)
    return found


def folders_in(git: Git, tree: str) -> list[str]:
    """The folders below a tree, at any depth."""
    return list(_listing(git, "-r", "-d", tree))


def names_at(git: Git, tree: str) -> set[str]:
    """The names of a tree's children. For thousands, it is several times faster than `children`."""
    return set(git.records("ls-tree", "-z", "--name-only", tree, ok=(0, 128)))


def sizes_of(git: Git, ids: list[str]) -> list[int]:
    """That of each object, in bytes; 0 for one that is missing."""
    answers = git.run(
        "cat-file", "--batch-check=%(objectsize)", stdin="".join(f"{id}\n" for id in ids)
    )
    return [int(size) if size.isdecimal() else 0 for size in answers.split("\n")[: len(ids)]]


def blobs_by_name(git: Git, tree: str, folders: str) -> dict[str, str]:
    """The blob of each file in the folders that match a pattern. It is as fast as `names_at`."""
    listing = git.run("ls-tree", "-r", "-z", tree)
    files = re.findall(rf" blob ([^\t]+)\t{folders}/([^\0]+)", listing)
    return {name: id for id, name in files if "/" not in name}


def contents(git: Git, ids: list[str], limit: int) -> Iterator[bytes | None]:
    """The content of each object, one at a time; None for one of over `limit` bytes."""
    for start in range(0, len(ids), _IDS_IN_A_PIPE):
        batch = ids[start : start + _IDS_IN_A_PIPE]
        with git.start(("cat-file", "--batch")) as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write("\n".join([*batch, ""]).encode())
            process.stdin.close()
            for id in batch:
                yield _next_object(process.stdout, id, limit)


def _next_object(stream: IO[bytes], id: str, limit: int) -> bytes | None:
    digits = stream.readline().rpartition(b" ")[2].strip()
    if not digits.isdigit():
        raise GitError(f"git has lost the object {id}. Run `git fsck`.")
    size = int(digits)
    content = stream.read(min(size, limit))
    for left in range(size - len(content) + 1, 0, -(2**20)):  # the rest, and its line end
        stream.read(min(left, 2**20))
    return content if size <= limit else None


def blobs_holding(
    git: Git, ids: Iterable[str], holds: Callable[[bytes], bool], limit: int
) -> set[str]:
    """Those blobs of at most `limit` bytes whose content passes a test."""
    unique = list(dict.fromkeys(ids))
    found = zip(unique, contents(git, unique, limit), strict=True)
    return {id for id, content in found if content is not None and holds(content)}


def blob_id(content: bytes, like: str) -> str:
    """Git's id for `content`, in a repository whose ids look `like` this one."""
    return _id_of(b"blob", content, like)


def _id_of(kind: bytes, content: bytes, like: str) -> str:
    algorithm = "sha256" if len(like) == 64 else "sha1"
    return hashlib.new(algorithm, b"%s %d\0%s" % (kind, len(content), content)).hexdigest()


def null_id(git: Git) -> str:
    """An id of this repository's length, which names no object."""
    return "0" * (64 if git.config.get("extensions.objectformat") == "sha256" else 40)


def store_files(git: Git, paths: list[str]) -> dict[str, str]:
    """Store files as `git add` would, through their filters. Returns the blob of each."""
    ids = git.run("hash-object", "-w", "--", *paths).split() if paths else []
    return dict(zip(paths, ids, strict=True))


def id_once_added(git: Git, path: str) -> str:
    """The blob that `git add` would make of a file. Nothing is stored."""
    return git.run("hash-object", "--", path)


def make_tree(git: Git, entries: Mapping[str, TreeEntry]) -> str:
    """A tree of these children."""
    kinds = {FOLDER: "tree", SUBMODULE: "commit"}
    lines = (
        f"{mode} {kinds.get(mode, 'blob')} {id}\t{name}\0" for name, (mode, id) in entries.items()
    )
    return git.run("mktree", "-z", stdin="".join(lines))


def make_commit(git: Git, parent: str, changes: Changes, what: str) -> str:
    """A commit that no ref points to yet, made without the index."""
    stream = commit_to_import(git, parent, changes, what)
    return git.run_bytes(*IMPORT, stdin=stream).decode().strip()


def blob_to_import(content: bytes) -> bytes:
    """What has `IMPORT` store a blob."""
    return b"blob\n%s\n" % _data(content)


def commit_to_import(git: Git, parent: str, changes: Changes, what: str) -> bytes:
    """What has `IMPORT` make a commit, print its id and end."""
    message = f"{SUBJECT}{what}\n".encode(errors="replace")
    draft = b"refs/continuity/draft"
    stream = [b"commit " + draft, b"mark :1", b"committer " + _committer(git), _data(message)]
    if parent:
        stream.append(f"from {parent}".encode())
    for path, change in changes.items():
        if change is None:
            stream.append(b"D " + _quoted(path))
        elif isinstance(change, bytes):
            stream += [f"M {FILE} inline ".encode() + _quoted(path), _data(change)]
        else:
            mode, id = TreeEntry(FILE, change) if isinstance(change, str) else change
            stream.append(f"M {mode} {id} ".encode() + _quoted(path))
    # Resetting the draft branch means that it is never written.
    stream += [b"", b"get-mark :1", b"reset " + draft, b"", b"done", b""]
    return b"\n".join(stream)


def signed_commit(git: Git, commit: str, parent: str, what: str) -> str:
    """A commit of the same tree, signed as the user's own are."""
    parents = ["-p", parent] if parent else []
    return git.run("commit-tree", "-S", *parents, f"{commit}^{{tree}}", stdin=f"{SUBJECT}{what}\n")


def commit_by(
    git: Git, author: Author, tree: str, what: str, parent: str = "", signs: bool = False
) -> str:
    """A commit of a tree."""
    name = author.name if re.search(r"\w", author.name) else "someone"
    options = []
    for role in "author", "committer":
        options += ["-c", f"{role}.name={name}"]
        options += ["-c", f"{role}.email={author.address or _NO_ADDRESS}"]
    signature = "-S" if signs else "--no-gpg-sign"
    parents = ["-p", parent] if parent else []
    return git.run(*options, "commit-tree", signature, *parents, "-m", SUBJECT + what, tree)


def changed_paths(git: Git, old: str, new: str, region: Region) -> list[str]:
    """The files of a region that differ between two commits."""
    return git.records("diff-tree", "-r", "-z", "--name-only", old, new, "--", *region.pathspecs)


def changes_along(git: Git, trees: list[str]) -> Iterator[dict[str, TreeEntry | None]]:
    """For each tree, the files that differ from those of the one before. The first has all.

    The cost follows the differences, however large the trees are.
    """
    pairs = [f"{old} {new}\n" for old, new in pairwise([empty_tree(git), *trees])]
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        batch = "".join(pairs[start : start + _PAIRS_AT_ONCE])
        output = git.run("diff-tree", "--stdin", "-r", "-z", "--no-renames", stdin=batch)
        found: list[dict[str, TreeEntry | None]] = []
        for mode, id, path in re.findall(r"\w+ \w+\n|:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0", output):
            if path:
                found[-1][path] = TreeEntry(mode, id) if int(mode) else None
            else:  # the line that opens the next pair
                found.append({})
        yield from found


def only_adds(git: Git, old: str, new: str) -> bool:
    """Whether one tree is known to hold every file of an older one, unchanged."""
    with suppress(GitError):
        return not git.run("diff-tree", "-r", "--diff-filter=a", old, new)
    return False


def store(git: Git, content: bytes) -> TreeEntry:
    """A file with this content."""
    blob = git.run_bytes("hash-object", "-w", "--stdin", stdin=content)
    return TreeEntry(FILE, blob.decode().strip())


def empty_tree(git: Git) -> str:
    """The id of a tree with nothing in it."""
    return _id_of(b"tree", b"", null_id(git))


def patch(git: Git, old: str, new: str) -> bytes:
    """The changes between two trees, in the form that `git apply` takes."""
    return git.run_bytes("diff-tree", "-p", "--binary", "--no-renames", old, new)


def merged(git: Git, ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    """Two versions of a text, merged. None if they conflict."""
    from tempfile import TemporaryDirectory  # slow to import

    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, content in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(content)
        try:
            return git.run_bytes("merge-file", "-q", "-p", *map(str, paths))
        except GitError:
            return None


def needed_by(git: Git, commits: list[str]) -> set[str]:
    """These commits, and every object that they lead to."""
    if not commits:
        return set()
    listing = git.run("rev-list", "--objects", "--ignore-missing", "--missing=allow-any", *commits)
    return _ids_in(listing)


def room_of(git: Git, commit: str) -> int:
    """The bytes on disk of all that a commit needs, and that HEAD's files do not."""
    shared = [f"^{tree}" for tree in git.resolve("HEAD^{tree}") if tree]
    ids = "".join(f"{id}\n" for id in needed_by(git, [commit, *shared]))
    sizes = git.run("cat-file", "--batch-check=%(objectsize:disk)", stdin=ids)
    return sum(int(size) for size in sizes.split("\n") if size.isdecimal())


def unreachable(git: Git, ids: set[str]) -> set[str]:
    """Those of these objects that no ref, reflog or index needs. It may leave out packed ones."""
    if not git.is_partial:
        return ids & _ids_in(git.run("prune", "-n", "--expire=now"))
    # That stops at the first tree that a partial clone lacks.
    return ids - needed_by(git, ["--all", "--reflog", "--indexed-objects"])


def delete_loose(git: Git, ids: Iterable[str]) -> None:
    """Delete loose objects.

    `git gc --prune=now` would also take the user's dropped stashes, so packed ones are left to it.
    """
    for id in ids:
        (git.common_dir / "objects" / id[:2] / id[2:]).unlink(missing_ok=True)


def _ids_in(listing: str) -> set[str]:
    return set(re.findall(r"(?m)^[0-9a-f]{40,64}\b", listing))


@lru_cache(1)
def _committer(git: Git) -> bytes:
    """The user's name, address and the time; or ours, where they have set none."""
    try:
        ident = git.run_bytes("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
    except GitError:
        nobody = "-c", "user.name=continuity", "-c", f"user.email={_NO_ADDRESS}"
        ident = git.run_bytes(*nobody, "var", "GIT_COMMITTER_IDENT")
    return ident.strip()


def _data(content: bytes) -> bytes:
    return b"data %d\n%s" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda c: b"\\%03o" % c[0][0], os.fsencode(path))
