"""What the release of format 1, which remembered nothing, left for us to tell its projects by."""

import os
from contextlib import suppress
from pathlib import Path

from handoff_tools.git import index
from handoff_tools.git.repository import Git
from handoff_tools.project.identity import ID_FILE
from handoff_tools.project.places import ACTIVE, ANY_MINUTE


def has_worked_in(root: str, git: Git) -> bool:
    """Whether it has worked in this clone, and so under the settings that are there."""
    with suppress(OSError):
        if ANY_MINUTE.encode() in (git.common_dir / "info/exclude").read_bytes():
            return True
    marker = f"{root}/{ACTIVE}/.gitignore"
    with suppress(OSError):
        is_old = os.lstat(marker).st_size == len("*\n") and os.path.realpath(marker) == marker
        return is_old and index.is_untracked(git, marker)
    return False


def opted_in_at(roots: list[Path], git: Git | None) -> float | None:
    """When it first worked in any of these folders, by the times of its files."""
    markers = [root / ACTIVE / ".gitignore" for root in roots]
    if git:
        markers.append(git.git_dir / ID_FILE)
    return min((marker.stat().st_mtime for marker in markers if marker.exists()), default=None)
