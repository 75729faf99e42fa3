"""`refs/continuity/work`: copies of uncommitted work.

Each copy is a folder that holds `about.json`, and the changed files under `before/` and `after/`.
So it needs no commit of the user's, and the ref has no history that would outlive an expired copy.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.ref_names import WORK
from handoff_tools.git import objects, refs
from handoff_tools.git.objects import EXECUTABLE, FILE, FOLDER, LINK, TreeEntry
from handoff_tools.git.repository import Git, Region
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import count
from handoff_tools.system.typed_json import Record, from_json, to_json

LARGEST_FILE = 5 * 2**20
FILE_MODES = FILE, EXECUTABLE, LINK
# Why a copy was made. `Copy.cause` is text, since a fetched copy can say anything.
CopyCause = Literal["asked", "handoff", "command", "stash", "restore"]
_NAME = r"\d{4}(?:-\d\d){5}-[0-9a-f]{4}"


class KeptFile(NamedTuple):
    """A file as HEAD had it and as it was on disk. `path` starts at the top of the work tree."""

    path: str
    before: TreeEntry | None
    after: TreeEntry | None
    permissions: int = 0  # git's mode keeps only whether a file can be run


class _About(Record):
    """A copy's `about.json`."""

    date: datetime
    project: str  # its folder in the repository
    worktree: str
    branch: str
    cause: str
    digest: str
    files: int
    permissions: dict[str, int]


class Copy(NamedTuple):
    """One copy. `author` is empty unless it was fetched from another clone."""

    name: str
    tree: str
    date: datetime
    worktree: str
    branch: str
    cause: str
    digest: str
    files: int
    permissions: dict[str, int]
    author: str


class FileInCopy(NamedTuple):
    """One file of one copy."""

    copy: str
    path: str

    def place(self, side: str) -> str:
        """Where it stands in the ref, `before` or `after` its change."""
        return f"{self.copy}/{side}/{self.path}"


def git_of(project: Project) -> Git:
    """The repository, without which no work is kept."""
    if not project.git:
        raise ContinuityError("Work is kept in git, and this folder is in none. Run `git init`.")
    return project.git


def may_exist(git: Git) -> bool:
    """Whether there can be any copy, known without running git."""
    return fetched.may_have_any(git) or refs.may_exist(git, WORK)


def of(project: Project) -> list[Copy]:
    """The project's copies, fetched ones too, the latest first."""
    git = git_of(project)
    if not may_exist(git):
        return []
    found = list(_copies_in(WORK, "", project))
    for clone in fetched.clones(git):
        found += _copies_in(f"{clone.commit}:work", clone.whose, project)
    return sorted(found, key=lambda copy: copy.date, reverse=True)


def _copies_in(root: str, author: str, project: Project) -> Iterator[Copy]:
    git = git_of(project)
    trees = {
        name: entry.id
        for name, entry in objects.children(git, root).items()
        if entry.mode == FOLDER and re.fullmatch(_NAME, name)
    }
    if not trees:
        return
    ids = git.resolve(*(f"{tree}:about.json" for tree in trees.values()))
    described = {name: id for name, id in zip(trees, ids, strict=True) if id}
    contents = objects.contents(git, list(described.values()), 2**20)
    for name, content in zip(described, contents, strict=True):
        try:
            about = from_json(_About, json.loads(content or b""))
        except ValueError:
            continue
        if about.project == project.prefix:
            yield Copy(
                name=name,
                tree=trees[name],
                date=about.date,
                worktree=about.worktree[:200],
                branch=about.branch[:200],
                cause=about.cause[:200],
                digest=about.digest[:200],
                files=about.files,
                permissions={path: mode & 0o777 for path, mode in about.permissions.items()},
                author=author,
            )


def was_made_here(copy: Copy, project: Project) -> bool:
    """Whether this work tree made it."""
    return not copy.author and copy.worktree == project.identity.id


def changes_in(copy: Copy, project: Project) -> list[KeptFile]:
    """Its files. Raises ContinuityError for a path or a kind of file that we never keep."""
    sides: dict[str, dict[str, TreeEntry]] = {"before": {}, "after": {}}
    for place, entry in objects.files_in(git_of(project), copy.tree).items():
        side, _, path = place.partition("/")
        if side not in sides:
            continue
        if entry.mode not in FILE_MODES or not _is_users(path, project.users_files):
            raise ContinuityError(
                f"The copy {copy.name} holds {path!r}, which is no file of this project. "
                "Nothing was changed. Name another copy."
            )
        sides[side][path] = entry
    before, after = sides.values()
    return [
        KeptFile(path, before.get(path), after.get(path), copy.permissions.get(path, 0))
        for path in sorted(before | after)
    ]


def _is_users(path: str, region: Region) -> bool:
    # macOS ignores letter case and these marks in a name.
    name = re.sub("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]", "", path).lower()
    ours = tuple(f"{each}/".lower() for each in region.left_out)
    is_plain = {"", ".", "..", ".git"}.isdisjoint(name.split("/"))
    return is_plain and path.startswith(region.prefix) and not f"{name}/".startswith(ours)


def digest_of(changes: list[KeptFile]) -> str:
    """Equal for equal changes."""
    return hashlib.sha256(json.dumps(changes).encode()).hexdigest()[:24]


def add(
    project: Project, changes: list[KeptFile], branch: str, cause: CopyCause, now: datetime
) -> str:
    """Store a copy, whose blobs git has already, and return its name. Hold the archive's lock."""
    digest = digest_of(changes)
    name = f"{now.astimezone(UTC):%Y-%m-%d-%H-%M-%S}-{digest[:4]}"
    about = _About(
        date=now,
        project=project.prefix,
        worktree=project.identity.claim(),
        branch=branch,
        cause=cause,
        digest=digest,
        files=len(changes),
        permissions={c.path: c.permissions for c in changes if c.permissions},
    )
    files: dict[str, bytes | TreeEntry | None] = {name: None}
    files[f"{name}/about.json"] = json.dumps(to_json(about)).encode()
    files |= {f"{name}/before/{c.path}": c.before for c in changes if c.before}
    files |= {f"{name}/after/{c.path}": c.after for c in changes if c.after}
    _commit(git_of(project), files, f"keep {count(len(changes), 'file')}")
    return name


def remove(git: Git, paths: list[str]) -> None:
    """Take whole copies, or files of theirs, out of the ref. Hold the archive's lock."""
    _commit(git, dict.fromkeys(paths), "drop kept work")


def holding(git: Git, holds: Callable[[bytes], bool]) -> list[FileInCopy]:
    """Each kept file that holds a text, before or after its change."""
    entries = objects.files_in(git, WORK)
    ids = {place: entry.id for place, entry in entries.items() if place.count("/") > 1}
    blobs = objects.blobs_holding(git, ids.values(), holds, LARGEST_FILE)
    places = (place.split("/", 2) for place, id in ids.items() if id in blobs)
    return sorted({FileInCopy(name, path) for name, _, path in places})


def remove_files(git: Git, found: list[FileInCopy]) -> None:
    """Take both sides of these out: one that was left would read as a deletion or a new file."""
    remove(git, [file.place(side) for file in found for side in ("before", "after")])


def expired(project: Project, before: datetime) -> list[str]:
    """The names of this clone's older copies, apart from the last of each work tree."""
    local = [copy for copy in of(project) if not copy.author]
    last = {copy.worktree: copy.name for copy in reversed(local)}
    return [copy.name for copy in local if copy.date < before and copy.name not in last.values()]


def _commit(git: Git, changes: dict[str, bytes | TreeEntry | None], what: str) -> None:
    tip, tree = git.resolve(WORK, f"{WORK}^{{tree}}")
    if tree:  # it starts from the old files, without having their commit for a parent
        changes = {"": TreeEntry(FOLDER, tree), **changes}
    refs.move(git, WORK, objects.make_commit(git, "", changes, what), tip)
