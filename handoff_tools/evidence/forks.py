"""Knows the forks of a session that is off. Most clients copy the history, and name no parent.

A copy opens with the same prompt, at the same time. But so does the session that an off one was
forked from. So we also note when the first private prompt came: whatever has that is off.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.git.work_tree import WorkTree
from handoff_tools.project import opt_out
from handoff_tools.sessions.events import Entry, Message
from handoff_tools.system.dates import instant
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum

_FIRST_ROWS = 200
_QUEUED = "mid-turn", "withdrawn"


class _Prompt(NamedTuple):
    time: float
    key: str


class _Family(Record):
    """The sessions that have one opening."""

    private: dict[str, str] = {}  # the key of a private prompt, by that of each session that is off


def opening_of(transcript: Transcript) -> str:
    """A key that a session shares with its copies; empty until it has a prompt."""
    first = islice(transcript.client.entries(transcript, Cursor()), _FIRST_ROWS)
    return next((prompt.key for prompt in _prompts_in(first)), "")


def trace(transcript: Transcript, opening: str, since: float, tree: WorkTree | None) -> None:
    """Remember by what to know the forks of a session that has been off since that time."""
    start = transcript.client.start_of(transcript)
    if not (opening and start):
        return
    session = opt_out.key_of(start.id)
    private = _private_in(opening, tree)
    if session not in private:
        later = (each for each in _prompts_of(transcript) if each.time >= max(since, start.forked))
        if not (first := next(later, None)):
            return
        private[session] = first.key
    for file in _files(opening, tree):
        file.try_to_store(_Family(private=private))


def private_prompts(opening: str, tree: WorkTree | None) -> set[str]:
    """The keys of the prompts that make a session with this opening off."""
    return set(_private_in(opening, tree).values()) if opening else set()


def time_of_any(prompts: set[str], transcript: Transcript) -> float | None:
    """That of the first of these prompts that a session holds; None if it holds none."""
    return next((each.time for each in _prompts_of(transcript) if each.key in prompts), None)


def _private_in(opening: str, tree: WorkTree | None) -> dict[str, str]:
    return {k: v for file in _files(opening, tree) for k, v in file.load().private.items()}


def _files(opening: str, tree: WorkTree | None) -> list[RecordFile[_Family]]:
    return [RecordFile(f"{folder}/openings", opening, _Family) for folder in opt_out.folders(tree)]


def _prompts_of(transcript: Transcript) -> Iterator[_Prompt]:
    return _prompts_in(transcript.client.entries(transcript, Cursor()))


def _prompts_in(entries: Iterator[Entry]) -> Iterator[_Prompt]:
    """Queued words do not count: Claude Code starts a fork with its own, and copies none."""
    for entry in entries:
        said = (e for e in entry.events if isinstance(e, Message) and e.author == "user")
        text = next((each.text for each in said if each.channel not in _QUEUED), "")
        stamp = entry.created or entry.time
        if text and (time := instant(stamp)):
            yield _Prompt(time.timestamp(), f"{checksum(stamp + text):08x}")
