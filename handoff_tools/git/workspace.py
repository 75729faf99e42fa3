"""A folder of ours beside git's objects, for work that must leave nothing behind if it fails."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from handoff_tools.git import objects
from handoff_tools.git.objects import Changes, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.git.work_tree import WorkTree

_NAME = "continuity-tmp"
_FEW_BLOBS = 50


@contextmanager
def opened(git: Git) -> Iterator[Path]:
    """An empty folder, which goes with all that it holds. Hold the archive's lock."""
    clear(git)
    # A name of its own, since the git of a killed run may still be writing to the last one.
    folder = git.common_dir / _NAME / os.urandom(4).hex()
    try:
        folder.mkdir(0o700, parents=True)
        yield folder
    finally:
        clear(git)


def clear(git: Git) -> None:
    """Delete what a killed run has left. Hold the archive's lock."""
    shutil.rmtree(git.common_dir / _NAME, ignore_errors=True)


def make_commit(git: Git, blobs: Iterable[bytes], changes: Changes, what: str) -> str:
    """A commit with no parent, whose `changes` may name these blobs.

    Its objects reach the repository only once all of them are written, as those of a push do.
    """
    with opened(git) as folder:
        incoming = folder / "objects"
        (incoming / "pack").mkdir(parents=True)
        (incoming / "info").mkdir()
        (incoming / "info/alternates").write_bytes(os.fsencode(git.common_dir / "objects"))
        # A file and not a pipe: git would report a stream that a kill cuts short in `.git`.
        with (folder / "stream").open("w+b") as stream:
            sizes = [stream.write(objects.blob_to_import(blob)) for blob in blobs]
            stream.write(objects.commit_to_import(git, "", changes, what))
            stream.seek(0)
            env = {"GIT_OBJECT_DIRECTORY": str(incoming)}
            # Git unpacks a pack of few objects at once, so compressing it would be in vain.
            level = "-c", f"pack.compression={0 if len(sizes) < _FEW_BLOBS else 1}"
            # One file is no likely delta of the next, and trying is slow.
            commit = git.run_bytes(*level, *objects.IMPORT, "--depth=0", stdin=stream, env=env)
        _move_objects(incoming, git.common_dir / "objects")
    return commit.decode().strip()


def _move_objects(source: Path, target: Path) -> None:
    for folder in (each for each in source.iterdir() if each.name != "info"):
        with suppress(FileExistsError):
            (target / folder.name).mkdir()
            shutil.copymode(target, target / folder.name)  # the repository may be a group's
        # Git knows a pack by its index, so that goes last.
        for path in sorted(folder.iterdir(), key=lambda path: path.suffix == ".idx"):
            path.replace(target / folder.name / path.name)


def stand_in(git: Git, folder: Path) -> Git:
    """The same repository, with an empty work tree and an empty index in `folder`."""
    top = folder / "stand-in"
    top.mkdir()
    env = {"GIT_DIR": git.git_dir, "GIT_WORK_TREE": top, "GIT_INDEX_FILE": folder / "no-index"}
    tree = WorkTree(str(top), str(git.git_dir), str(git.common_dir))
    return Git(tree, {name: str(place) for name, place in env.items()})


def check_out(git: Git, files: Mapping[str, TreeEntry], folder: Path) -> Path:
    """Write committed files as a checkout would, line ends and all. Returns the top of them."""
    top = folder / "checkout"
    if files:
        env = {"GIT_INDEX_FILE": str(folder / "index")}
        listing = "".join(f"{mode} {id}\t{path}\0" for path, (mode, id) in files.items())
        options = "--no-split-index", "-z", "--index-info"
        git.run_bytes("update-index", *options, stdin=os.fsencode(listing), env=env)
        git.run_bytes("checkout-index", "--all", f"--prefix={top}/", env=env)
    return top
