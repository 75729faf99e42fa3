"""Keeps handoffs that are not on the branch out of `git status` and away from `git clean`."""

import os
import re
from contextlib import suppress
from pathlib import Path

from handoff_tools.git import index
from handoff_tools.git.repository import Git
from handoff_tools.project.places import ANY_MINUTE, ARCHIVE
from handoff_tools.project.project import Project
from handoff_tools.system import files


def hide_trigger(project: Project, trigger: str) -> None:
    """Hide our handoffs of one trigger. Other tools' files in the folder stay visible."""
    _hide(project, f"{ANY_MINUTE}{trigger}*.md")


def hide_name(project: Project, name: str) -> None:
    """Hide one handoff."""
    _hide(project, _escaped(name))


def hide_file(project: Project, path: Path) -> None:
    """Hide a file that we make for a client."""
    if project.git and project.git.is_writable:
        folder = project.prefix + project.relative(path.parent)
        exclude(project.git, folder, _escaped(path.name))


def delete_hidden_file(project: Project, path: Path) -> None:
    """Delete a file that `hide_file` hid, and its rule too unless another work tree needs that.

    A rule must never outlast our file, or it would hide one that the user makes later. So it is
    added after the file is written, and goes first.
    """
    name = project.relative(path)
    others = (tree.root / name for tree in project.work_trees if tree.root != project.root)
    if project.git and not any(other.exists() for other in others):
        with suppress(OSError):
            rules = (project.git.common_dir / "info/exclude").resolve()
            ours = os.fsencode(f"/{_escaped(project.prefix + name)}\n")
            lines = rules.read_bytes().splitlines(keepends=True)
            files.write(rules, b"".join(line for line in lines if line != ours))
    path.unlink()


def _hide(project: Project, pattern: str) -> None:
    if not project.git:
        return
    if project.git.is_writable:
        exclude(project.git, project.prefix + ARCHIVE, pattern)
        return
    # Where .git is read-only, a file in the folder can do the same, unless it is the user's.
    with suppress(OSError):
        path = project.path(f"{ARCHIVE}/.gitignore")
        itself = "/.gitignore"
        if not path.exists() or path.read_bytes().startswith(itself.encode()):
            _append(str(path), itself)
            _append(str(path), pattern)


def exclude(git: Git, folder: str, pattern: str) -> None:
    """Ignore a pattern in one folder, in this clone only."""
    (git.common_dir / "info").mkdir(exist_ok=True)
    _append(os.path.realpath(git.common_dir / "info/exclude"), f"/{_escaped(folder)}/{pattern}")


def ignored_by_user(git: Git, paths: list[str]) -> bool:
    """Whether a rule other than ours ignores any of these paths."""
    return any(ANY_MINUTE not in rule.pattern for rule in index.ignore_rules_for(git, paths))


def _append(path: str, line: str) -> None:
    old = b""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        old = file.read()
    if os.fsencode(line) not in old.splitlines():
        gap = b"\n" if old and not old.endswith(b"\n") else b""
        files.write(path, old + gap + os.fsencode(line) + b"\n")


def _escaped(path: str) -> str:
    return re.sub(r"[\\*?\[]", r"\\\g<0>", path).replace("\n", "?")
