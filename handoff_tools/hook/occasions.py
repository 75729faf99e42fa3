"""Decides whether an event is an occasion for a copy of uncommitted work.

It runs before and after every tool call, so it starts no git and reads no settings.
"""

import os
import time
from typing import NamedTuple

from handoff_tools.clients.base.hook_event import HookEvent
from handoff_tools.hook.call import HookCall
from handoff_tools.kept_work import watch
from handoff_tools.kept_work.causes import CopyCause
from handoff_tools.kept_work.watch import Watch
from handoff_tools.project import opt_out, places


class Occasion(NamedTuple):
    """Why a copy is due, with what the watch knew until then."""

    cause: CopyCause
    session: str  # its key
    begins_turn: bool
    seen: Watch


def occasion_at(call: HookCall) -> Occasion | None:
    """Note an event in the work tree's watch, and say whether a copy is due."""
    event = call.event
    root, tree = places.find_project(call.root)
    memory = places.work_tree_memory_folder(root, tree)
    if not tree or event.kind == "compact" or (event.kind == "tool" and not watch.exists(memory)):
        return None
    session = opt_out.key_of(event.session_id)
    paths = [os.path.join(os.path.abspath(event.folder), path) for path in event.edits]
    try:
        with watch.opened(memory) as seen:
            begins_turn = _begins_turn(event, session, seen)
            occasion = None
            if cause := _cause(event, begins_turn, paths, seen):
                occasion = Occasion(cause, session, begins_turn, seen.note_copy(call.started))
            _note(event, session, paths, seen)
            return occasion
    except OSError:  # `.git` is read-only or full: if a copy is due, it will say so
        begins_turn = event.kind == "prompt"
        cause = _cause(event, begins_turn, [], Watch())
        return Occasion(cause, session, begins_turn, Watch()) if cause else None


def _begins_turn(event: HookEvent, session: str, seen: Watch) -> bool:
    """Where there is no hook for a prompt, or the agent wakes by itself, its first call tells."""
    if event.is_subagents:
        return False
    is_first_call = event.kind == "command" and seen.is_new_turn(session, event.turn)
    return event.kind == "prompt" or is_first_call


def _cause(event: HookEvent, begins_turn: bool, paths: list[str], seen: Watch) -> CopyCause | None:
    if event.command:
        from handoff_tools.sessions.destruction import can_destroy

        if can_destroy(event.command):
            return "command"
    if begins_turn:
        return "turn-start"
    if event.kind == "start" and event.source != "compact":
        return "session-start"
    if event.kind in ("stop", "end") and not event.is_subagents:
        return "turn-end"
    if event.command and seen.has_edits:
        return "edits"
    if event.kind == "command" and any(map(seen.is_changed_by_others, paths)):
        return "overwrite"
    return None


def _note(event: HookEvent, session: str, paths: list[str], seen: Watch) -> None:
    if not event.is_subagents:
        if event.kind in ("prompt", "command"):
            seen.note_turn(session, event.turn)
        elif event.kind == "stop" or (event.kind == "start" and event.source != "compact"):
            seen.note_turn(session, None)
    if event.kind == "tool":
        seen.quiet_since[session] = time.time()
        if paths:
            seen.note_written(paths)
    elif event.kind in ("prompt", "command"):
        seen.quiet_since.pop(session, None)
        seen.has_edits = seen.has_edits or bool(paths) or _may_edit(event.command)


def _may_edit(command: str) -> bool:
    if not command:
        return False
    from handoff_tools.sessions.destruction import may_edit

    return may_edit(command)
