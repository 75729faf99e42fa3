"""Which settings are in force. Tracked ones may narrow what we do; only `init` lets them widen it.

Only the user's own act costs them copies of uncommitted work. The clone remembers the values in
force, so they hold while their file is stashed or elsewhere.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.git import history, index, objects
from handoff_tools.git.repository import Git
from handoff_tools.project import older, places, settings
from handoff_tools.project.places import OWN_LEDGER, SETTINGS
from handoff_tools.project.settings import Settings, Share, Values
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, GitError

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
    return _staged_in(path, git) if git and git.may_be_sparse else None


def _staged_in(path: str, git: Git) -> Values | None:
    """The values in the index's version of a settings file, if it has just one."""
    with suppress(GitError):
        if id := git.resolve(f":{os.path.relpath(path, git.top)}")[0]:
            content = next(objects.contents(git, [id], _LARGEST)) or b""
            return settings.values_in(files.decode(content, path), path)
    return None


def in_force(written: Values | None, known: Values | None, root: str, git: Git | None) -> InForce:
    """The values of the file in `root`, as far as they may differ from the `known` ones.

    Either is None if there is no file, or if the clone has never remembered anything.
    """
    before = known or {}
    if written is None:
        return InForce(before, {}, before)
    found = _no_wider(written, known, root, git)
    for key in _harmful_to_copies(written, before):
        if git and not _is_users_edit(key, written, f"{root}/{SETTINGS}", git):
            found = _holding(key, found, before)
    return found


def _no_wider(written: Values, known: Values | None, root: str, git: Git | None) -> InForce:
    before = known or {}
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


def _harmful_to_copies(new: Values, old: Values) -> list[str]:
    """The keys whose new value stops copies of uncommitted work, or shortens their life."""
    keys = []
    if old.get("keep_work") and not new.get("keep_work"):
        keys.append("keep_work")
    if Settings(**new).max_age_days < Settings(**old).max_age_days:
        keys.append("max_age_days")
    return keys


def _is_users_edit(key: str, written: Values, path: str, git: Git) -> bool:
    """Whether a value was typed here, and did not come with a checkout, a reset or a merge."""
    if index.is_untracked(git, path):
        return True
    with suppress(ContinuityError, OSError):
        staged = _staged_in(path, git)
        if staged is None or staged.get(key) == written.get(key):
            return False
        # `git restore --source` and a mixed reset also leave a file that differs from the index.
        name = os.path.relpath(path, git.top)
        committed = {version.blob for version in history.recent_versions(git, [name])}
        return objects.id_once_added(git, name) not in committed
    return False


def _holding(key: str, found: InForce, before: Values) -> InForce:
    """`found`, with the copies still under the value that a key had `before`."""
    values, pending, to_remember = map(dict, found)
    to_remember.pop(key, None)
    if key in before:
        to_remember[key] = before[key]
    is_asked_for = key in values  # a file that merely lacks the line asks for nothing
    if is_asked_for and to_remember.get("keep_work"):
        pending[key] = values[key]
    if key == "keep_work":  # a shorter age does hold for handoffs, which stay in the ref
        values[key] = True
    return InForce(values, pending, to_remember)


def _is_tracked(path: str, git: Git) -> bool:
    with suppress(GitError):
        return git.tracks(os.path.relpath(path, git.top))
    return False
