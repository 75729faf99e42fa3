"""`refs/continuity/work`: copies of uncommitted work.

Each copy is a folder that holds `about.json`, the changed files under `before/` and `after/`, and
under `local/` what is never published. So it needs no commit of the user's and holds no file that
has not changed, and the ref has no history that would outlive a copy.
"""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import KEPT_WORK, Clone
from handoff_tools.archive.ref_names import WORK
from handoff_tools.git import objects, refs, workspace
from handoff_tools.git.objects import EXECUTABLE, FILE, FOLDER, LINK, Changes, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work.causes import CopyCause
from handoff_tools.kept_work.limits import LeftOut, Reason
from handoff_tools.kept_work.presence import may_have_copies
from handoff_tools.project.places import OUR_PATHS
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.text import count
from handoff_tools.system.typed_json import T, from_json, to_json

FILE_MODES = FILE, EXECUTABLE, LINK
BEFORE = "before"
AFTER = "after"
SIDES = BEFORE, AFTER
LOCAL = "local"
ERASED = f"{LOCAL}/erased"  # has an empty file for each one that `forget` has taken out
ABSENT = f"{LOCAL}/absent"  # likewise for each that neither HEAD nor the work tree had
NAME = r"\d{4}(?:-\d\d){5}-[0-9a-f]{4}"
FORMAT = 3
ABOUT = "about.json"
_NOTES = f"{LOCAL}/notes.json"
_LARGEST_JSON = 16 * 2**20
_MANY = 100  # files with the same permissions, which then stand once


class KeptFile(NamedTuple):
    """A file as HEAD had it and as it was on disk. `path` starts at the top of the work tree."""

    path: str
    before: TreeEntry | None
    after: TreeEntry | None
    permissions: int = 0  # if they are known


class Notes(NamedTuple):
    """What a copy knows that stays on this machine."""

    left_out: LeftOut = {}
    overlooked: list[str] = []  # its files in which git is told to see no edit
    merged: list[str] = []  # its files that a merge or the like has written, and nobody has touched


class About(Record):
    """A copy's `about.json`, apart from the permissions."""

    format: int = 2
    date: datetime
    project: str  # its folder in the repository
    worktree: str
    branch: str
    cause: str  # a `CopyCause`, but a fetched copy can say anything
    digest: str
    files: int
    follows_clean: bool = False  # nothing was uncommitted at some time since the copy before
    stashed: datetime | None = None  # when its entry of the stash was made


class _Permissions(Record):
    """The rest of `about.json`."""

    permissions: dict[str, int] = {}  # by path
    usual_permissions: dict[str, int] = {}  # by mode


class Copy(NamedTuple):
    """One copy. `clone` is the other one that it was fetched from, if it was."""

    name: str
    tree: str
    about: About
    clone: Clone | None = None

    @property
    def author(self) -> str:
        """Whose that clone is; empty for a copy of our own."""
        return self.clone.whose if self.clone else ""

    @property
    def date(self) -> datetime:
        """When it was made."""
        return self.about.date

    @property
    def second(self) -> int:
        """The same, as git gives the time of a commit."""
        return int(self.date.timestamp())

    @property
    def is_of_work_tree(self) -> bool:
        """Whether it shows all that was uncommitted in a work tree at that time."""
        return self.about.cause not in ("stash", "restore")


class Contents(NamedTuple):
    """What a new copy is to hold. `blobs` are those of its files that git may lack."""

    changes: list[KeptFile]
    notes: Notes = Notes()
    blobs: Iterable[bytes] = ()

    @property
    def digest(self) -> str:
        """Equal for equal contents."""
        facts = [*self.changes, *sorted(self.notes.left_out.items()), *self.notes.overlooked]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24]


def git_of(project: Project) -> Git:
    """The repository, without which no work is kept or synced."""
    if not project.git:
        raise ContinuityError("This folder is not in a git repository. Run `git init` first.")
    return project.git


def of(project: Project, most: int | None = None) -> list[Copy]:
    """The project's copies, fetched ones too, the latest first. `most` counts in each clone."""
    git = git_of(project)
    if not may_have_copies(git):
        return []
    found = list(_copies_in(git, WORK, None, most))
    for clone in fetched.clones(git):
        found += of_fetched(git, clone, most)
    return _latest_first(copy for copy in found if copy.about.project == project.prefix)


def of_clone(git: Git, most: int | None = None) -> list[Copy]:
    """Those that this clone has made, for any project, the latest first."""
    return _latest_first(_copies_in(git, WORK, None, most))


def of_fetched(git: Git, clone: Clone, most: int | None = None) -> list[Copy]:
    """The same for another clone."""
    return _latest_first(_copies_in(git, f"{clone.commit}:{KEPT_WORK}", clone, most))


def named(git: Git, name: str) -> Copy | None:
    """One that this clone has made, unless it is gone."""
    tree = git.resolve(f"{WORK}:{name}")[0] if name else ""
    return described(git, name, tree) if tree else None


def described(git: Git, name: str, tree: str) -> Copy | None:
    """The copy that a tree holds; None if that is damaged."""
    return next(_described(git, {name: tree}, None), None)


def trees_in(git: Git, root: str) -> dict[str, str]:
    """The tree of each copy in a folder of them, by name, the oldest first."""
    children = objects.children(git, root).items()
    return {
        name: id for name, (mode, id) in children if mode == FOLDER and re.fullmatch(NAME, name)
    }


def _latest_first(found: Iterable[Copy]) -> list[Copy]:
    return sorted(found, key=lambda copy: copy.date, reverse=True)


def _copies_in(git: Git, root: str, clone: Clone | None, most: int | None) -> Iterator[Copy]:
    trees = sorted(trees_in(git, root).items(), reverse=True)[:most]
    return _described(git, dict(trees), clone)


def _described(git: Git, trees: dict[str, str], clone: Clone | None) -> Iterator[Copy]:
    abouts = _read_each(git, list(trees.values()), ABOUT, About)
    for (name, tree), about in zip(trees.items(), abouts, strict=True):
        if about:
            about.branch = about.branch[:200]
            about.cause = about.cause[:200]
            yield Copy(name, tree, about, clone)


def _read_each(git: Git, trees: list[str], path: str, kind: type[T]) -> list[T | None]:
    """A JSON file of each copy; None where it is missing or damaged."""
    ids = git.resolve(*(f"{tree}:{path}" for tree in trees)) if trees else []
    unique = list(filter(None, dict.fromkeys(ids)))
    found = {}
    for id, content in zip(unique, objects.contents(git, unique, _LARGEST_JSON), strict=True):
        try:
            found[id] = from_json(kind, json.loads(content or b""))
        except (ValueError, RecursionError):
            continue
    return [found.get(id) for id in ids]


def was_made_here(copy: Copy, project: Project) -> bool:
    """Whether this work tree made it."""
    return not copy.author and copy.about.worktree == project.identity.id


def notes_of(git: Git, found: list[Copy]) -> list[Notes]:
    """Those of each copy."""
    trees = [copy.tree for copy in found]
    return [notes or Notes() for notes in _read_each(git, trees, _NOTES, Notes)]


def notes_file(git: Git, left_out: LeftOut) -> dict[str, TreeEntry]:
    """The file by which a copy tells what it lacks, under its path."""
    return {_NOTES: objects.store(git, json.dumps(to_json(Notes(left_out))).encode())}


def about_without(git: Git, copy: Copy, paths: set[str], redact: Callable[[str], str]) -> TreeEntry:
    """Its `ABOUT`, once these files are taken out."""
    branch = redact(copy.about.branch)
    if not paths and branch == copy.about.branch:
        return TreeEntry(FILE, git.resolve(f"{copy.tree}:{ABOUT}")[0])
    known = _read_each(git, [copy.tree], ABOUT, _Permissions)[0] or _Permissions()
    known.permissions = {p: bits for p, bits in known.permissions.items() if p not in paths}
    # The digest would let a reader test a guess at what they held.
    changed = {"branch": branch, "files": max(0, copy.about.files - len(paths)), "digest": "-"}
    facts = to_json(copy.about, omit_defaults=True) | to_json(known) | changed
    return objects.store(git, json.dumps(facts).encode())


def left_out_of(git: Git, copy: Copy) -> LeftOut:
    """All that a copy lacks, with what has been erased from it since."""
    erased = objects.files_in(git, f"{copy.tree}:{ERASED}")
    return notes_of(git, [copy])[0].left_out | dict.fromkeys(erased, Reason.FORGOTTEN)


def side_of(git: Git, copy: Copy, side: str) -> dict[str, TreeEntry]:
    """Its files `BEFORE` or `AFTER` their change, by path. The paths are not checked."""
    return objects.files_in(git, f"{copy.tree}:{side}")


def changes_in(copy: Copy, project: Project) -> list[KeptFile]:
    """Its files. Raises ContinuityError for a path or a kind of file that we never keep."""
    git = git_of(project)
    before, after = side_of(git, copy, BEFORE), side_of(git, copy, AFTER)
    absent = side_of(git, copy, ABSENT) if copy.about.cause == "restore" else {}
    modes = (FILE, EXECUTABLE) if copy.author else FILE_MODES
    for path, entry in [*before.items(), *after.items(), *absent.items()]:
        if entry.mode not in modes or not is_users(path, project.prefix):
            raise ContinuityError(
                f"The copy {copy.name} holds {path!r}, which is no file of this project. "
                "Nothing was changed. Name another copy."
            )
    known = _read_each(git, [copy.tree], ABOUT, _Permissions)[0] or _Permissions()
    changes = []
    for path in sorted(before | after | absent):
        usual = known.usual_permissions.get(after[path].mode, 0) if path in after else 0
        permissions = known.permissions.get(path, usual) & 0o777
        changes.append(KeptFile(path, before.get(path), after.get(path), permissions))
    return changes


def is_users(path: str, prefix: str) -> bool:
    """Whether a path can be that of one of the user's files, in the project with this folder."""
    # macOS ignores letter case and these marks in a name.
    name = re.sub("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]", "", path).lower()
    ours = tuple(f"{prefix}{each}/".lower() for each in OUR_PATHS)
    is_plain = {"", ".", "..", ".git"}.isdisjoint(name.split("/"))
    return is_plain and path.startswith(prefix) and not f"{name}/".startswith(ours)


def describe(
    project: Project, contents: Contents, branch: str, cause: CopyCause, now: datetime
) -> About:
    """What a new copy of this work tree says of itself."""
    return About(
        format=FORMAT,
        date=now,
        project=project.prefix,
        worktree=project.identity.claim(),
        branch=branch,
        cause=cause,
        digest=contents.digest,
        files=len(contents.changes),
    )


def add(git: Git, about: About, contents: Contents, like: Copy | None = None) -> str:
    """Store a copy, and return its name. Hold the archive's lock.

    It starts from the copy that it is `like`, so that git writes only the folders that differ.
    """
    facts = to_json(about, omit_defaults=True) | to_json(_permissions_of(contents.changes))
    text = json.dumps(facts).encode()
    name = _free_name(git, about.date)
    files: dict[str, bytes | TreeEntry] = {ABOUT: text}
    if any(contents.notes):
        files[_NOTES] = json.dumps(to_json(contents.notes)).encode()
    files |= {f"{BEFORE}/{each.path}": each.before for each in contents.changes if each.before}
    files |= {f"{AFTER}/{each.path}": each.after for each in contents.changes if each.after}
    files |= {f"{ABSENT}/{c.path}": b"" for c in contents.changes if not (c.before or c.after)}
    had = objects.files_in(git, like.tree) if like else {}
    changes: dict[str, bytes | TreeEntry | None] = {}
    if like:
        changes[name] = TreeEntry(FOLDER, like.tree)
    changes |= {f"{name}/{place}": None for place in had if place not in files}
    changes |= {f"{name}/{place}": new for place, new in files.items() if new != had.get(place)}
    change(git, changes, f"keep {count(about.files, 'file')}", contents.blobs)
    return name


def _free_name(git: Git, date: datetime) -> str:
    while True:
        name = f"{date.astimezone(UTC):%Y-%m-%d-%H-%M-%S}-{os.urandom(2).hex()}"
        if not git.resolve(f"{WORK}:{name}")[0]:
            return name


def _permissions_of(changes: list[KeptFile]) -> _Permissions:
    files = {each.path: (each.after.mode, each.permissions) for each in changes if each.after}
    least_usual_first = Counter(files.values()).most_common()[::-1]
    usual = {mode: bits for (mode, bits), number in least_usual_first if number > _MANY}
    others = {path: bits for path, (mode, bits) in files.items() if bits != usual.get(mode, 0)}
    return _Permissions(permissions=others, usual_permissions=usual)


def change(git: Git, changes: Changes, what: str, blobs: Iterable[bytes] = ()) -> None:
    """Change paths in the ref. Hold the archive's lock."""
    tip, tree = git.resolve(WORK, f"{WORK}^{{tree}}")
    # It starts from the old files, without having their commit for a parent.
    start: Mapping[str, TreeEntry] = {"": TreeEntry(FOLDER, tree)} if tree else {}
    refs.move(git, WORK, workspace.make_commit(git, blobs, {**start, **changes}, what), tip)
