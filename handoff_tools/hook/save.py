"""The handoffs that a hook writes of its session."""

from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import Cause, Request
from handoff_tools.capture.run import capture
from handoff_tools.clients.base.hook_event import HookReply
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.handoffs.header import Trigger
from handoff_tools.hook.call import HookCall
from handoff_tools.hook.guide import Reaction
from handoff_tools.project.project import Project
from handoff_tools.sessions.events import ADVICE_PREFIX
from handoff_tools.sessions.faults import Fault
from handoff_tools.sessions.shell import as_shown
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import one_line


def hand_off(call: HookCall, reaction: Reaction, reply: HookReply) -> None:
    """Write the handoff that a reaction calls for. An agent that is stuck is told its name."""
    project = Project.find(call.root)
    if reaction.stuck:
        transcript = call.client.transcript_of(call.event)
        if transcript and Catalog(project, call.now).off.has(transcript):  # as a fork may be
            return
        summary = one_line(project.redactor.scrub(_stuck_summary(call, reaction.stuck)), 300)
        request = Request(Cause.STUCK_AGENT, Trigger.SCHEDULED, summary=summary)
        (path,) = _capture(project, request, call).written
        reply.context.append(f"{ADVICE_PREFIX}Your work is saved in {path.name}.")
    else:
        trigger = Trigger.PRE_COMPACT if reaction.is_compacting else Trigger.SESSION_END
        _capture(project, Request(Cause.HOOK, trigger), call)


def _stuck_summary(call: HookCall, fault: Fault) -> str:
    summary = f"Stuck: the same {fault.tool} call failed {fault.amount} times in a row."
    if call.event.tool_use and (command := call.event.tool_use.call.command):
        summary += f" It was: {as_shown(command)}"
    return summary


def _capture(project: Project, request: Request, call: HookCall) -> Report:
    request = request._replace(session_id=call.event.session_id)
    report = capture(project, request, call.now, call.client.transcript_of(call.event))
    if report.error:
        raise ContinuityError(report.error)
    return report
