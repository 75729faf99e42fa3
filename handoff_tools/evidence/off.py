"""Which sessions are off: those that were noted so, and their forks."""

import re
from collections.abc import Callable
from contextlib import suppress

from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence import forks
from handoff_tools.project import opt_out
from handoff_tools.project.project import Project
from handoff_tools.system.record import Record

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_COPIED_WITHIN = 2  # seconds, after which a fork's file has all of its history


class OffFacts(Record):
    """What need not be read from a transcript again."""

    keys: list[str] = []  # of its session, and of the one that it names as its parent
    opening: str = ""  # as in `forks.py`
    traced_version: str = ""  # whose private prompt has been looked for, if it is off
    lacks: list[str] = []  # private prompts of its family that it is known not to hold


class OffSessions:
    """It notes what it finds, so that hooks know a fork too, and a fork outlives its parent."""

    def __init__(
        self,
        project: Project,
        now: float,
        nearby: Callable[[], list[Transcript]],
        facts_of: Callable[[Transcript], OffFacts],
    ) -> None:
        self._root = str(project.root)
        self._tree = project.tree
        self._now = now
        self._nearby = nearby
        self._facts_of = facts_of
        self._has_any = opt_out.has_any(self._root, self._tree)
        self._has_traced_nearby = False
        self.has_news = False  # in any of the facts

    def has_now(self, transcript: Transcript) -> bool:
        """Whether a session is off, even if none was as this run began. Ask before quoting it."""
        self._has_any = opt_out.has_any(self._root, self._tree)
        return self.has(transcript)

    def has(self, transcript: Transcript) -> bool:
        """Whether a session is off."""
        if not self._has_any:
            return False
        if not self._has_traced_nearby:
            self._has_traced_nearby = True
            for each in self._nearby():
                with suppress(OSError):  # clients delete their old transcripts at any time
                    self._trace_if_noted(each)
        return self._trace_if_noted(transcript) or self._note_if_fork(transcript)

    def is_named(self, transcript: Transcript) -> bool:
        """Whether its path alone shows that it is off. It may be one that we cannot read."""
        names = [transcript.path, *re.findall(_UUID, transcript.path)]
        return any(opt_out.noted(self._root, self._tree, opt_out.key_of(each)) for each in names)

    def _trace_if_noted(self, transcript: Transcript) -> bool:
        """Whether it, or the parent that it names, is noted. Then its forks will be known."""
        facts = self._facts_of(transcript)
        notes = (opt_out.noted(self._root, self._tree, key) for key in facts.keys)
        if not (note := next(filter(None, notes), None)):
            return False
        if facts.traced_version != transcript.version:
            opt_out.note(self._root, self._tree, facts.keys[0], note.since)
            forks.trace(transcript, self._opening_of(transcript), note.since, self._tree)
            facts.traced_version = transcript.version
            self.has_news = True
        return True

    def _note_if_fork(self, transcript: Transcript) -> bool:
        facts = self._facts_of(transcript)
        private = forks.private_prompts(self._opening_of(transcript), self._tree)
        if private <= set(facts.lacks):
            return False
        if (since := forks.time_of_any(private, transcript)) is not None:
            for key in facts.keys[:1]:
                opt_out.note(self._root, self._tree, key, since)
            return True
        if self._now - transcript.modified > _COPIED_WITHIN:
            facts.lacks = sorted(private)
            self.has_news = True
        return False

    def _opening_of(self, transcript: Transcript) -> str:
        facts = self._facts_of(transcript)
        if not facts.opening and (opening := forks.opening_of(transcript)):
            facts.opening = opening
            self.has_news = True
        return facts.opening
