"""What a copy leaves out, and why."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum

from handoff_tools.git import index
from handoff_tools.git.repository import Git
from handoff_tools.system.text import some_of

LARGEST_FILE = 5 * 2**20
MOST_NEW_CONTENT = 50 * 2**20  # bytes in one copy
MOST_UNTRACKED = 5_000  # files in one copy
_CROWD = 1_000  # untracked files, in and below one folder


class Reason(StrEnum):
    """Why a path is in no copy. Copies store the values."""

    LARGE = "large"
    NO_ROOM = "no-room"
    CROWDED = "crowded"
    REPOSITORY = "repository"
    FILTERED = "filtered"
    FORGOTTEN = "forgotten"
    UNREADABLE = "unreadable"
    IGNORED = "ignored"
    UNSAFE = "unsafe"  # in a fetched copy

    @property
    def in_words(self) -> str:
        """What follows "since"."""
        return _WORDS[self]


_WORDS = {
    Reason.LARGE: "it is over 5 MiB",
    Reason.NO_ROOM: "one copy takes at most 50 MiB of new content",
    Reason.CROWDED: "one copy takes at most 5,000 untracked files",
    Reason.REPOSITORY: "it is a repository of its own",
    Reason.FILTERED: "git would pass it through a filter, which may encrypt it",
    Reason.FORGOTTEN: "it holds forgotten text",
    Reason.UNREADABLE: "it cannot be read",
    Reason.IGNORED: "git ignored it",
    Reason.UNSAFE: "it is a symlink, over 5 MiB, or outside the project's own files",
}
# By path. A folder ends in a slash, and stands for those files in it that the copy lacks.
LeftOut = dict[str, Reason]


def in_words(label: str, reasons: Mapping[str, Reason | str]) -> list[str]:
    """A line for each reason, with the paths that have it."""
    paths = defaultdict(list)
    for path, reason in reasons.items():
        paths[reason.in_words if isinstance(reason, Reason) else reason].append(path)
    lines = []
    for why, names in paths.items():
        clause = re.sub(r"\bit\b", "each", why, count=1) if len(names) > 1 else why
        lines.append(f"{label}: {some_of(names, 8)}, since {clause}.")
    return lines


def behind_filters(git: Git, paths: list[str]) -> LeftOut:
    """Those of `paths` that git may store encrypted."""
    filters = index.filters_of(git, paths)
    return {path: Reason.FILTERED for path, name in filters.items() if index.may_encrypt(name)}


def without_filters(git: Git, paths: list[str]) -> set[str]:
    """Those of `paths` that git checks out with no other program. That of LFS uses the network."""
    return set(paths).difference(index.filters_of(git, paths))


def reason_for(path: str, left_out: Mapping[str, Reason]) -> Reason | None:
    """Why a file was left out, by itself or with its folder."""
    places = [path, *folders_of(path)]
    return next((left_out[place] for place in places if place in left_out), None)


def folders_of(path: str) -> Iterator[str]:
    """The folders above a file, the outermost first, each with a slash at its end."""
    end = 0
    while end := path.find("/", end) + 1:
        yield path[:end]


class Crowds:
    """The folders with very many untracked files, such as a `node_modules` that nobody ignored.

    A file that someone has written lies in fewer of them than a file that was installed.
    """

    def __init__(self, untracked: Iterable[str]) -> None:
        direct = Counter(map(_folder_of, untracked))
        totals: Counter[str] = Counter()
        for folder, files in direct.items():
            totals.update(dict.fromkeys(folders_of(folder), files))
        self._around = {
            folder: [each for each in folders_of(folder) if totals[each] > _CROWD]
            for folder in direct
        }

    def depth_of(self, path: str) -> int:
        """In how many of them a file lies."""
        return len(self._around[_folder_of(path)])

    def name_for(self, path: str) -> str:
        """What stands for a file, and for the others like it, among what is left out."""
        if around := self._around[_folder_of(path)]:
            return around[-1]
        return next(folders_of(path), path)


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]
