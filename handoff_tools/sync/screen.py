"""The rules for what may leave the machine. All that a sync publishes has passed them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.git import branches, history, objects, trees
from handoff_tools.git.objects import LINK, TreeEntry
from handoff_tools.handoffs import session_data
from handoff_tools.handoffs.header import LARGEST_HANDOFF
from handoff_tools.kept_work import copies, ever_ignored, uncovering
from handoff_tools.kept_work.copies import ABOUT, AFTER, BEFORE, SIDES, Copy
from handoff_tools.privacy.private_tags import without_private
from handoff_tools.project.places import ARCHIVE, LEDGERS
from handoff_tools.project.project import Project
from handoff_tools.sync import heads
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum, one_line

_LARGEST_SEARCHED = 4 * LARGEST_HANDOFF
# Markdown and its backups, and a commit, which has no path.
_PROSE = r"(?i)\.(md|mdx|markdown)\b[^/]*$|^$"
_FORGOTTEN = "it holds forgotten text"
_PRIVATE = "it holds text that is marked as private"  # a tag here would be redacted
_IGNORED = "git ignores it, or once did"


class _Cleared(Record):
    """The files that have been read and found harmless, so that a sync reads only new ones."""

    forgotten: int = 0  # a checksum of what was kept out then
    keys: list[str] = []


class _File(NamedTuple):
    path: str
    blob: str


class Screen:
    """For the `projects` of a repository. `withheld` says why each thing has to stay here."""

    def __init__(self, projects: list[Project]) -> None:
        self._projects = projects
        self._git = copies.git_of(projects[0])
        self._forgotten = projects[0].forgotten
        self._file = RecordFile(fetched.sync_folder(self._git), "cleared", _Cleared, durable=False)
        known = self._file.load()
        self._known = set(known.keys if known.forgotten == self._version else ())
        self._cleared: set[str] = set()
        self.withheld: dict[str, str] = {}

    def remember(self) -> None:
        """Save the next sync the reading of the same files."""
        self._file.try_to_store(_Cleared(forgotten=self._version, keys=sorted(self._cleared)))

    def handoffs(self, tree: str, files: Mapping[str, TreeEntry]) -> str:
        """A tree of handoffs with these `files`, without those that hold what is kept out."""
        harm = self._harm_in(_File(path, entry.id) for path, entry in files.items())
        self._withhold({path.rpartition("/")[2]: why for path, why in harm.items()})
        harmless = {path: entry for path, entry in files.items() if path not in harm}
        return trees.of_files(self._git, harmless) if harm else tree

    def copy(self, copy: Copy, head: str = "HEAD") -> str:
        """The tree of a copy that was made on the commit `head`, with only the user's code."""
        git = self._git
        sides = {side: copies.side_of(git, copy, side) for side in SIDES}
        versions = [(path, entry) for files in sides.values() for path, entry in files.items()]
        harm = self._harm_in(_File(path, entry.id) for path, entry in versions)
        harm |= {path: "it is a symlink" for path, entry in versions if entry.mode == LINK}
        ignored = self._once_ignored(sides[AFTER].keys() - sides[BEFORE].keys(), head)
        ignored |= ever_ignored.now_among(sides[AFTER].keys() & sides[BEFORE], self._projects)
        harm |= dict.fromkeys(ignored, _IGNORED)
        # People mark a file so because it holds their own settings, or their password.
        for path in copies.notes_of(git, [copy])[0].overlooked:
            harm[path] = "it is marked assume-unchanged or skip-worktree"
        ledgers = {path for path, _ in versions if path in self._ledgers}
        self._withhold({path: why for path, why in harm.items() if path not in ledgers})
        gone = ledgers.union(harm)
        about = copies.about_without(git, copy, gone, self._projects[0].redact)
        files = {f"{s}/{p}": entry for s in SIDES for p, entry in sides[s].items() if p not in gone}
        return trees.of_files(git, files | {ABOUT: about})

    def passes(self, name: str, commit: str) -> bool:
        """Whether the commits of a head may be published. Those that were pushed are not read."""
        branch = heads.in_words(name)
        if not heads.is_name(name) or self._projects[0].redact(branch) != branch:
            self._withhold({branch: "its name is too long, or is kept out"})
            return False
        unpushed = history.unpushed(self._git, commit)
        harm = self._harm_in(_File(path, id) for id, path in unpushed.paths.items())
        # A handoff is ignored until it is committed, and no secret for that.
        paths = {
            path for path in unpushed.paths.values() if path and f"/{ARCHIVE}" not in f"/{path}"
        }
        for path in ever_ignored.among(paths, self._projects):
            if not any(history.existing_at(self._git, base, [path]) for base in unpushed.bases):
                harm[path] = _IGNORED
        if harm:
            path, why = min(harm.items())
            what = one_line(path, 100) or "a message or a file's name"
            self._withhold({branch: f"an unpushed commit has {what}, and {why}"})
        return not harm

    @property
    def _version(self) -> int:
        return checksum(self._forgotten.version)

    @cached_property
    def _ledgers(self) -> set[str]:
        """Their paths from the top. Their text travels in handoffs, redacted."""
        paths = set()
        for tree in (tree for project in self._projects for tree in project.work_trees):
            paths |= {tree.prefix + name for name in LEDGERS}
            with suppress(ContinuityError):
                paths |= {tree.prefix + tree.relative(path) for path in tree.ledgers()}
        return paths

    def _once_ignored(self, paths: set[str], commit: str) -> set[str]:
        """Those that git ignores or was seen to, or that the committed rules would have it ignore.

        The default branch has the rules that an older one still lacks.
        """
        found = ever_ignored.among(paths, self._projects)
        for rules in dict.fromkeys([commit, *self._default_tips] if paths else []):
            found |= uncovering.ignored_under(rules, sorted(paths), self._git)
        return found

    @cached_property
    def _default_tips(self) -> list[str]:
        return branches.tips(self._git).default_tips

    def _harm_in(self, files: Iterable[_File]) -> dict[str, str]:
        """What is wrong with each of these files that holds something to keep out, by path."""
        harm = {}
        unread = {}
        for file in files:
            is_prose = bool(re.search(_PROSE, file.path)) or file.path in self._ledgers
            key = f"{file.blob[:16]}{checksum(file.path):x}"
            if key in self._known:
                self._cleared.add(key)
            elif self._forgotten.are_in(file.path.encode(errors="replace")):
                harm[file.path] = _FORGOTTEN
            elif is_prose or self._forgotten:
                unread[key] = file, is_prose
        blobs = [file.blob for file, _ in unread.values()]
        contents = objects.contents(self._git, blobs, _LARGEST_SEARCHED)
        for (key, (file, is_prose)), content in zip(unread.items(), contents, strict=True):
            if why := self._harm_of(content or b"", is_prose):
                harm[file.path] = why
            else:
                self._cleared.add(key)
        return harm

    def _harm_of(self, content: bytes, is_prose: bool) -> str:
        if self._forgotten and self._forgotten.are_in(session_data.readable(content)):
            return _FORGOTTEN
        text = content.decode(errors="replace") if is_prose else ""
        return _PRIVATE if without_private(text) != text else ""

    def _withhold(self, reasons: dict[str, str]) -> None:
        redact = self._forgotten.redact
        self.withheld |= {redact(what): redact(why) for what, why in reasons.items()}
