"""Which settings are in force. Tracked ones may narrow what we do; only `init` lets them widen it.

The clone remembers the values in force, so they hold while their file is stashed or elsewhere.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.git import index, objects
from handoff_tools.git.repository import Git
from handoff_tools.project import places, settings
from handoff_tools.project.places import ACTIVE, ANY_MINUTE, OWN_LEDGER, SETTINGS
from handoff_tools.system import files
from handoff_tools.system.errors import GitError
from handoff_tools.system.files import Json

_NARROWEST_FIRST = ["none", "manual", None, "all"]
_LARGEST = 2**20


class InForce(NamedTuple):
    """`pending` has each tracked value that waits for `init`; None stands for the default."""

    values: Json
    pending: Json
    lasting: Json  # what to remember


def written_in(root: str, git: Git | None) -> Json | None:
    """The values in a work tree's settings file, even one that a sparse checkout leaves out."""
    path = places.inside(root, SETTINGS)
    if os.path.exists(path):
        return settings.values_in(files.read_text(path, _LARGEST), path)
    if git and git.may_be_sparse:
        with suppress(GitError):
            id = git.resolve(f":{os.path.relpath(path, git.top)}")[0]
            if content := id and next(objects.contents(git, [id], _LARGEST)):
                return settings.values_in(files.decode(content, path), path)
    return None


def in_force(written: Json | None, record: Json, root: str, git: Git | None) -> InForce:
    """The values of the file in `root`, as far as they may differ from those remembered."""
    known = record.get("settings", {})
    if written is None:
        return InForce(known, {}, known)
    wider = {key: written.get(key) for key in _wider(written, known)}
    if (
        not wider
        or not git
        or index.is_untracked(git, f"{root}/{SETTINGS}")
        or (not record and "keep_work" not in wider and _is_format_1(root, git))
    ):
        return InForce(written, {}, written)
    held = {key: value for key, value in written.items() if key not in wider}
    held |= {key: known[key] for key in wider if key in known}
    if "redact" in wider:
        held["redact"] = list(dict.fromkeys(known["redact"] + written.get("redact", [])))
    if "ledger" in wider and _is_tracked(places.inside(root, written["ledger"], True), git):
        # Not remembered: a later commit could stop tracking it, and a secret take its place.
        return InForce(held | {"ledger": wider.pop("ledger")}, wider, held)
    return InForce(held, wider, held)


def _wider(new: Json, old: Json) -> list[str]:
    shares = [_NARROWEST_FIRST.index(values.get("share")) for values in (new, old)]
    tests = {
        "share": shares[0] > shares[1],
        "redact": not set(new.get("redact", [])) >= set(old.get("redact", [])),
        "keep_work": bool(new.get("keep_work")) and not old.get("keep_work"),
        "ledger": new.get("ledger") not in (None, OWN_LEDGER, old.get("ledger")),
    }
    return [key for key in tests if tests[key]]


def _is_tracked(path: str, git: Git) -> bool:
    with suppress(GitError):
        return git.tracks(os.path.relpath(path, git.top))
    return False


def _is_format_1(root: str, git: Git) -> bool:
    """Whether a version that remembered nothing has worked here, and so under these values."""
    with suppress(OSError):
        if ANY_MINUTE.encode() in (git.common_dir / "info/exclude").read_bytes():
            return True
    marker = f"{root}/{ACTIVE}/.gitignore"
    with suppress(OSError):
        is_old = os.lstat(marker).st_size == len("*\n") and os.path.realpath(marker) == marker
        return is_old and index.is_untracked(git, marker)
    return False
