"""What a hook does beyond guidance. It is slow to import, and so loaded only when called for."""

from collections.abc import Iterator
from datetime import datetime

from handoff_tools.briefing.gather import gather, gather_ledger
from handoff_tools.briefing.render import render
from handoff_tools.capture.plan import Request
from handoff_tools.capture.run import capture
from handoff_tools.evidence.sessions import Reader
from handoff_tools.hook.guide import HookCall
from handoff_tools.kept_work.keep import keep, keep_stashes
from handoff_tools.project.project import Project
from handoff_tools.sessions.destruction import stashes_dropped_by
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import one_line
from handoff_tools.view import WorkTreeView


def brief(call: HookCall, occasion: str) -> Iterator[str]:
    """The text for a session that is starting, or has been resumed, cleared or compacted.

    It is yielded before a stale ledger is archived, as that may wait for another run's lock.
    """
    project = Project.find(call.root)
    reader = Reader(call.session_id, occasion, call.client.transcript_of(call.payload))
    briefing = gather(WorkTreeView(project, call.now), reader)
    yield render(briefing)
    if briefing.origin.is_stale:
        capture(project, Request("briefing", "stale"), call.now)


def brief_from_ledger(root: str, now: datetime) -> str:
    """The text for a hook whose time has run out."""
    briefing = gather_ledger(Project.find(root), now)
    briefing.troubles.append(
        "The hook ran out of time, so this is the ledger alone. Run `continuity load`."
    )
    return render(briefing)


def hand_off(call: HookCall, trigger: str, stuck: str) -> str:
    """A handoff that also takes from the hook's session. Returns what to tell the model."""
    project = Project.find(call.root)
    summary = one_line(project.scrub(stuck), 300)
    request = Request("hook", trigger, "interrupted" if stuck else "", call.session_id, summary)
    report = capture(project, request, call.now, call.client.transcript_of(call.payload))
    if report.error:
        raise ContinuityError(report.error)
    return f"continuity: Your work is saved in {report.written[0].name}." if stuck else ""


def keep_work(call: HookCall, command: str) -> None:
    """Keep the work that a command may destroy: here, and in any work tree that it names."""
    project = Project.find(call.root)
    if not (project.git and project.settings.keep_work):
        return
    for tree in project.work_trees:
        if tree is project or (tree.git and tree.git.top.name in command):
            with WorkTreeView.locked(tree, call.now) as view:
                keep(view, "command")
                if tree is project:
                    keep_stashes(view, stashes_dropped_by(command))
