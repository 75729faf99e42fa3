"""Tells a session that `continue` has given its task to another: it may wake by itself."""

from handoff_tools.clients import title_of
from handoff_tools.clients.base.hook_event import HookReply
from handoff_tools.hook.call import HookCall
from handoff_tools.project import handovers, places
from handoff_tools.sessions.events import ADVICE_PREFIX


def tell_of_move(call: HookCall, reply: HookReply) -> None:
    """Add that to the reply, at the first event at which the session's own model can hear it."""
    event = call.event
    if event.is_subagents or event.kind not in (call.client.briefs_at, "prompt", "tool"):
        return
    memory = places.memory_folder(*places.find_project(call.root))
    if handover := handovers.take_word(memory, event.session_id):
        client = title_of(handover.client)
        reply.context.append(
            f"{ADVICE_PREFIX}The user has moved this task to another session, in {client}, which "
            "may have changed the files since. Change nothing more unless the user asks you to. "
            f"`continuity load {handover.task_id}` shows where it stands."
        )
        reply.notice = f"this task ({handover.task_id}) has been continued in {client}."
