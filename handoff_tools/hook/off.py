"""All that a hook does in a session that was started with `CONTINUITY_OFF`."""

import time
from contextlib import suppress

from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.hook_event import HookEvent
from handoff_tools.evidence import forks
from handoff_tools.git.work_tree import WorkTree
from handoff_tools.project import opt_out
from handoff_tools.system.errors import ContinuityError


def note_off(client: Caller, event: HookEvent, root: str, tree: WorkTree | None) -> None:
    """Remember to leave the session out, and its forks."""
    if not event.session_id:
        return
    has_past = event.kind == "start" and event.source in ("resume", "fork")
    note = opt_out.note(
        root, tree, opt_out.key_of(event.session_id), time.time() if has_past else 0
    )
    if event.transcript_path:  # by which it is known even if nothing in it is understood
        opt_out.note(root, tree, opt_out.key_of(event.transcript_path), note.since)
    with suppress(OSError, ContinuityError):  # a snapshot tries again
        if transcript := client.transcript_of(event):
            forks.trace(transcript, forks.opening_of(transcript), note.since, tree)
