"""Briefs a session that is starting, or has been resumed, cleared or compacted."""

from handoff_tools.briefing.gather import gather, gather_ledger
from handoff_tools.briefing.model import Recipient
from handoff_tools.briefing.render import render
from handoff_tools.clients.base.hook_event import HookReply, Source
from handoff_tools.hook.guide import HookCall
from handoff_tools.project.project import Project
from handoff_tools.view import WorkTreeView


def brief(call: HookCall, source: Source, reply: HookReply) -> None:
    """Add the briefing to the reply. Only then is a stale ledger archived, as that may wait."""
    project = Project.find(call.root)
    recipient = Recipient(call.event.session_id, source, call.client.transcript_of(call.event))
    briefing = gather(WorkTreeView(project, call.now), recipient)
    reply.context.append(render(briefing))
    project.remember_settings()  # the agent may be about to stash or reset their file
    if briefing.origin.is_stale:
        from handoff_tools.capture.plan import STALE_LEDGER
        from handoff_tools.capture.run import capture

        capture(project, STALE_LEDGER, call.now)


def briefing_of_ledger(call: HookCall) -> str:
    """What a hook can still say when its time has run out."""
    briefing = gather_ledger(Project.find(call.root), call.now)
    briefing.troubles.append(
        "The hook ran out of time, so this is the ledger alone. Run `continuity load`."
    )
    return render(briefing)
