"""Briefs a session that is starting, or has been resumed, cleared or compacted."""

from contextlib import suppress

from handoff_tools.briefing.gather import gather, gather_ledger
from handoff_tools.briefing.model import Recipient
from handoff_tools.briefing.notice import notice_of
from handoff_tools.briefing.render import render
from handoff_tools.clients.base.hook_event import HookReply, Source
from handoff_tools.evidence.repository import Found, find_tasks, surveys_around, tasks_in
from handoff_tools.evidence.tasks import Survey
from handoff_tools.hook.call import HookCall
from handoff_tools.project import handovers
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_TO_COUNT_OTHERS = 0.3  # seconds, for the open tasks of the other work trees


def brief(call: HookCall, view: WorkTreeView, source: Source, reply: HookReply) -> None:
    """Add the briefing to the reply. Only then is a stale ledger archived, as that may wait."""
    project = view.project
    event = call.event
    transcript = call.client.transcript_of(event)
    recipient = Recipient(event.session_id, source, transcript, project.folder_of(event.folder))
    survey = Survey(view, recipient.asker, transcript)
    found = _task_started_on(call, survey) if source == "startup" else None
    briefing = gather(found.survey, recipient, found.task) if found else gather(survey, recipient)
    reply.context.append(render(briefing))
    reply.is_first_briefing = source != "compact"
    reply.notice = notice_of(briefing, survey.tasks)
    with suppress(ContinuityError, OSError):  # trouble in another work tree is not this one's
        everywhere = tasks_in(surveys_around(survey, _TO_COUNT_OTHERS))
        reply.notice = notice_of(briefing, [each.task for each in everywhere])
    project.remember_settings()  # the agent may be about to stash or reset their file
    if briefing.origin.is_stale:
        from handoff_tools.capture.plan import STALE_LEDGER
        from handoff_tools.capture.run import capture

        capture(project, STALE_LEDGER, call.now)


def _task_started_on(call: HookCall, survey: Survey) -> Found | None:
    """The task for which `continue` has just started this client, if it has."""
    memory = survey.view.project.work_tree_memory
    if id := handovers.claim(memory, call.client.name, call.event.session_id, call.started):
        with suppress(ContinuityError):
            return find_tasks([id], survey)[0]
    return None


def briefing_of_ledger(call: HookCall) -> str:
    """What a hook can still say when its time has run out."""
    briefing = gather_ledger(Project.find(call.root), call.now)
    briefing.troubles.append(
        "The hook ran out of time, so this is the ledger alone. Run `continuity load`."
    )
    return render(briefing)
