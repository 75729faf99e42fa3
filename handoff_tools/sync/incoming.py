"""Takes out of a fetched ref what was forgotten here, and what no clone of ours would publish.

All readers then see the same harmless files.
"""

import re
from collections.abc import Iterator
from functools import partial

from handoff_tools.archive import erasure, fetched
from handoff_tools.archive.archive import holds_forgotten
from handoff_tools.archive.fetched import HANDOFFS, KEPT_WORK, LINEAGE, Clone
from handoff_tools.archive.ref_names import FROM
from handoff_tools.git import objects, refs, trees
from handoff_tools.git.objects import EXECUTABLE, FILE, FOLDER, TreeEntry
from handoff_tools.git.repository import Author
from handoff_tools.git.trees import Listing
from handoff_tools.handoffs.header import LARGEST_HANDOFF
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import ABOUT, NAME, SIDES
from handoff_tools.kept_work.limits import LARGEST_FILE, Reason
from handoff_tools.project.project import Project
from handoff_tools.sync import clone_record
from handoff_tools.system.text import one_line, some_of

_LONGEST_LISTING = 8 * 2**20  # bytes, of one copy: about 30,000 files
_ENTRY = 70  # bytes in a listing, besides a file's path
_LARGEST_ABOUT = 2**20
_ROOM = 64 * 2**20  # for both, in all copies of one clone
_LONGEST_PATH = 1_000  # bytes
_MOST_NAMED = 8


def take_in(projects: list[Project], clone: Clone) -> list[str]:
    """Check a clone's ref for the repository's `projects`. Returns lines on what is passed over."""
    project = projects[0]
    git = copies.git_of(project)
    before = objects.children(git, clone.commit)
    parts = {name: entry for name, entry in before.items() if entry.mode == FOLDER}
    parts.pop(LINEAGE, None)
    if LINEAGE in before and before[LINEAGE].mode == FILE and fetched.lineage_of(git, clone):
        parts[LINEAGE] = before[LINEAGE]
    work = _Work(project)
    if KEPT_WORK in parts:
        parts[KEPT_WORK] = TreeEntry(FOLDER, work.checked(parts[KEPT_WORK].id))
    holds_forgotten_text = work.holds_forgotten_text
    for each in projects:
        if blobs := _forgotten_handoffs(each, clone):
            tree = fetched.without(git, parts[HANDOFFS].id, each.prefix, blobs)
            parts[HANDOFFS] = TreeEntry(FOLDER, tree)
            holds_forgotten_text = True
    if parts != before:
        tree = objects.make_tree(git, {k: entry for k, entry in parts.items() if "/" not in k})
        commit = objects.commit_by(git, Author(clone.person), tree, "take in")
        erasure.discard(project, clone.commit)
        refs.replace_history(git, FROM + clone.id, commit, clone.commit)
    odd = [name for each in projects for name in fetched.odd_ones(git, clone, each.prefix)]
    reasons = {"no handoff of ours is so named, so large or a symlink": odd} | work.rejected
    reasons["no clone publishes that"] = sorted(before.keys() - parts.keys())
    lines = [passed_over(names, clone.whose, why) for why, names in reasons.items() if names]
    if holds_forgotten_text and clone.id not in clone_record.former_ids(git):
        lines.append(
            f"{clone.whose} still publishes forgotten text. Run `forget` and `sync` there."
        )
    return lines


def passed_over(names: list[str], whose: str, why: str) -> str:
    """A line that names some of a stranger's things."""
    listed = some_of([ascii(one_line(name, 80)) for name in names[:1000]], _MOST_NAMED)
    return f"Passed over {listed} from {whose}, since {why}."


def _forgotten_handoffs(project: Project, clone: Clone) -> set[str]:
    """Their blobs. The other clone still has them, so each fetch brings them again."""
    if not project.forgotten:
        return set()
    git = copies.git_of(project)
    blobs = {each.blob for each in fetched.handoffs_of(git, clone, project.prefix)}
    holds = partial(holds_forgotten, project)
    found = objects.blobs_holding(git, blobs, holds, 4 * LARGEST_HANDOFF)
    return found | (blobs & erasure.erased_by_format_2(project))


class _BadCopy(Exception):
    """Why a whole copy is passed over."""


class _Work:
    """Checks the copies of one clone. `rejected` has their names or paths, by the reason."""

    def __init__(self, project: Project) -> None:
        self._git = copies.git_of(project)
        self._forgotten = project.forgotten
        self._room = _ROOM
        self.rejected: dict[str, list[str]] = {}
        self.holds_forgotten_text = False

    def checked(self, root: str) -> str:
        """The folder of copies, with only what is harmless."""
        before = objects.children(self._git, root)
        kept = {}
        for name, entry in sorted(before.items(), reverse=True):
            if entry.mode != FOLDER or not re.fullmatch(NAME, name, re.ASCII):
                self._reject(name, "no copy is so named")
                continue
            try:
                kept[name] = TreeEntry(FOLDER, self._copy(name, entry.id))
            except _BadCopy as why:
                self._reject(name, str(why))
        return root if kept == before else objects.make_tree(self._git, kept)

    def _copy(self, name: str, tree: str) -> str:
        """The tree to keep for a copy."""
        listing = trees.listing(self._git, tree, _LONGEST_LISTING) if self._room > 0 else None
        self._room -= sum(len(p) + _ENTRY for p in listing.files) if listing else _LONGEST_LISTING
        if not listing or listing.sizes.get(ABOUT, 0) > _LARGEST_ABOUT:
            raise _BadCopy("that copy is too large, or nested too deeply")
        self._room -= listing.sizes.get(ABOUT, 0)
        copy = copies.described(self._git, name, tree) if ABOUT in listing.files else None
        if not copy:
            raise _BadCopy("that copy is damaged")
        if copy.about.branch.startswith("-"):
            raise _BadCopy(f"its branch {one_line(copy.about.branch, 80)!a} is none")
        versions = {p: entry for p, entry in listing.files.items() if p.partition("/")[0] in SIDES}
        left_out = dict(self._to_leave_out(versions, listing, copy.about.project))
        if not left_out and len(versions) + 1 == len(listing.files):
            return tree
        files = {p: entry for p, entry in versions.items() if p.partition("/")[2] not in left_out}
        files[ABOUT] = listing.files[ABOUT]
        named = [self._forgotten.redact(one_line(path, 200)) for path in list(left_out)[:100]]
        notes = copies.notes_file(self._git, dict(zip(named, left_out.values(), strict=False)))
        return trees.of_files(self._git, files | notes)

    def _to_leave_out(
        self, versions: dict[str, TreeEntry], listing: Listing, prefix: str
    ) -> Iterator[tuple[str, Reason]]:
        blobs = {}
        for place, entry in versions.items():
            path = place.partition("/")[2]
            is_plain = entry.mode in (FILE, EXECUTABLE) and _can_be_written(path)
            is_large = place.startswith(copies.AFTER) and listing.sizes[place] > LARGEST_FILE
            if not (is_plain and copies.is_users(path, prefix)) or is_large:
                self._reject(path, Reason.UNSAFE.in_words)
                yield path, Reason.UNSAFE
            elif self._forgotten:
                blobs[place] = entry.id
        holding = objects.blobs_holding(
            self._git, blobs.values(), self._forgotten.are_in, LARGEST_FILE
        )
        for place, blob in blobs.items():
            if blob in holding:
                self.holds_forgotten_text = True
                yield place.partition("/")[2], Reason.FORGOTTEN

    def _reject(self, name: str, why: str) -> None:
        names = self.rejected.setdefault(why, [])
        if name not in names[-_MOST_NAMED:]:
            names.append(name)


def _can_be_written(path: str) -> bool:
    data = path.encode(errors="replace")
    return len(data) <= _LONGEST_PATH and all(len(name) <= 255 for name in data.split(b"/"))
