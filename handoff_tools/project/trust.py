"""Which settings are in force. Tracked ones may narrow what we do; only `init` lets them widen it.

The clone remembers the values in force, so they hold while their file is stashed or elsewhere.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.git import index, objects
from handoff_tools.git.repository import Git
from handoff_tools.project import older, places, settings
from handoff_tools.project.places import OWN_LEDGER, SETTINGS
from handoff_tools.project.settings import Share, Values
from handoff_tools.system import files
from handoff_tools.system.errors import GitError

_NARROWEST_FIRST = [Share.NONE, Share.MANUAL, None, Share.ALL]  # None is the default
_LARGEST = 2**20


class InForce(NamedTuple):
    """`pending` has each tracked value that waits for `init`; None stands for the default."""

    values: Values
    pending: Values
    to_remember: Values


def written_in(root: str, git: Git | None) -> Values | None:
    """The values in a work tree's settings file, even one that a sparse checkout leaves out."""
    path = places.inside(root, SETTINGS)
    if os.path.exists(path):
        return settings.values_in(files.read_text(path, _LARGEST), path)
    if git and git.may_be_sparse:
        with suppress(GitError):
            id = git.resolve(f":{os.path.relpath(path, git.top)}")[0]
            if id and (content := next(objects.contents(git, [id], _LARGEST))):
                return settings.values_in(files.decode(content, path), path)
    return None


def in_force(written: Values | None, known: Values | None, root: str, git: Git | None) -> InForce:
    """The values of the file in `root`, as far as they may differ from the `known` ones.

    Either is None if there is no file, or if the clone has never remembered anything.
    """
    before = known or {}
    if written is None:
        return InForce(before, {}, before)
    wider = {key: written.get(key) for key in _wider(written, before)}
    if not wider or not git or index.is_untracked(git, f"{root}/{SETTINGS}"):
        return InForce(written, {}, written)
    if known is None and "keep_work" not in wider and older.has_worked_in(root, git):
        return InForce(written, {}, written)
    held = {key: value for key, value in written.items() if key not in wider}
    held |= {key: before[key] for key in wider if key in before}
    if "redact" in wider:
        held["redact"] = list(dict.fromkeys(before["redact"] + written.get("redact", [])))
    if "ledger" in wider:
        ledger = places.inside(root, written["ledger"], follow_tracked=True)
        if _is_tracked(ledger, git):
            # Not remembered: a later commit could stop tracking it, and a secret take its place.
            return InForce(held | {"ledger": wider.pop("ledger")}, wider, held)
    return InForce(held, wider, held)


def _wider(new: Values, old: Values) -> list[str]:
    """The keys whose new value lets us share, keep or read more than the old one does."""
    keys = []
    if _NARROWEST_FIRST.index(new.get("share")) > _NARROWEST_FIRST.index(old.get("share")):
        keys.append("share")
    if not set(new.get("redact", [])) >= set(old.get("redact", [])):
        keys.append("redact")
    if new.get("keep_work") and not old.get("keep_work"):
        keys.append("keep_work")
    if new.get("ledger") not in (None, OWN_LEDGER, old.get("ledger")):
        keys.append("ledger")
    return keys


def _is_tracked(path: str, git: Git) -> bool:
    with suppress(GitError):
        return git.tracks(os.path.relpath(path, git.top))
    return False
