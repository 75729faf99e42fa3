"""Turns a handoff back into a ledger."""

from typing import NamedTuple

from handoff_tools.capture.outcome import PrivateText
from handoff_tools.handoffs.header import FORMAT, Handoff
from handoff_tools.handoffs.stored import read_stored, state_in
from handoff_tools.handoffs.writing import Content, render
from handoff_tools.ledger import originals
from handoff_tools.ledger.composing import ledger_of, with_notes
from handoff_tools.ledger.file import Ledger, has_private_text, state_of
from handoff_tools.ledger.originals import Original
from handoff_tools.ledger.stamp import refreshed
from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.view import WorkTreeView


class Reopened(NamedTuple):
    """A ledger's text, and what the user must be told of the private text that it once had."""

    text: str
    private_text: PrivateText | None


def reopened(handoff: Handoff, on_disk: Ledger | None, view: WorkTreeView) -> Reopened:
    """The ledger that a handoff was made from: its own text if that may be used, else one like it.

    A summary that a person gave the handoff becomes a note in it.
    """
    project = view.project
    state, summary = read_stored(handoff, project)
    original = _original_of(handoff, on_disk, project)
    is_tracked = bool(original) and originals.is_tracked(project)
    is_private = bool(original and has_private_text(original.text, project))
    private_text: PrivateText | None = None
    if original and _is_edited(handoff, original, view):
        original = None
        private_text = "handoff-edited"
    elif original and is_private and is_tracked and not original.was_tracked:
        original = None
        private_text = "now-tracked"
    elif is_tracked:
        private_text = "back-in-tracked-file"
    text = original.text if original else ledger_of(state, view.now)
    if _is_worth_a_note(summary, handoff) and summary not in state.rest:
        text = with_notes(text, f"Last handoff: {summary}")
    text = refreshed(text, view.now, heartbeat_too=True)  # taking it up again is activity
    return Reopened(text, private_text if is_private else None)


def holds_a_plan(handoff: Handoff, project: Project) -> bool:
    """Whether a handoff tells of more than a session."""
    state, summary = read_stored(handoff, project)
    return not state.is_empty or _is_worth_a_note(summary, handoff)


def _original_of(handoff: Handoff, on_disk: Ledger | None, project: Project) -> Original | None:
    if on_disk and on_disk.digest == handoff.header.ledger:
        return Original(on_disk.text, originals.is_tracked(project))
    return originals.find(project, handoff.header.ledger)


def _is_edited(handoff: Handoff, original: Original, view: WorkTreeView) -> bool:
    """Whether somebody has corrected a handoff. The ref shows any edit, but may lack its name."""
    if view.archive.is_edited(handoff.name):
        return True
    return not _holds_just(handoff, state_of(original.text, view.project), view.project)


def _holds_just(handoff: Handoff, state: State, project: Project) -> bool:
    """Whether a handoff has the items and notes that it would have if written from this ledger."""
    stored = read_stored(handoff, project).state
    text = render(handoff.header, Content(state))
    expected = state_in(Handoff(handoff.name, handoff.header, text), project)
    if any(stored.texts(field) != expected.texts(field) for field in Field):
        return False
    # An older format does not always give its notes back as they were.
    return handoff.header.format < FORMAT or stored.rest == expected.rest


def _is_worth_a_note(summary: str, handoff: Handoff) -> bool:
    """Whether a person gave the summary. A hook's may quote the conversation."""
    return bool(summary) and not handoff.header.is_automatic
