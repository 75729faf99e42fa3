"""Makes a hook's copy of uncommitted work, in a child for which the agent waits only so long."""

import os
import select
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from handoff_tools.clients.base.hook_event import HookReply
from handoff_tools.hook.background import leave_client
from handoff_tools.hook.call import HookCall
from handoff_tools.hook.occasions import Occasion
from handoff_tools.kept_work import watch
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.system.errors import explain

_WAIT = 5  # seconds from the hook's start
_TIMEOUT = 300  # seconds for a child that nobody waits for any more
_JOB = "keep-work"
_DONE = b"\0"  # which no message holds
_LATE = (
    f"A copy of uncommitted work took over {_WAIT} seconds, so the agent went on without it. "
    "`continuity work save` makes one now."
)


@contextmanager
def keeping_work(call: HookCall, occasion: Occasion, reply: HookReply) -> Iterator[None]:
    """Make the copy while the caller does the rest of the hook's work.

    A late child goes on, so that the next copy has less to do.
    """
    project = Project.find(call.root).despite_bad_settings()
    if occasion.cause == "command":
        project.remember_settings()  # their file may be about to go too
    if not project.keeps_work:
        yield
        return
    reader, writer = os.pipe()
    if not (child := os.fork()):
        _copy_and_exit(project, call, occasion, writer)
    os.close(writer)
    try:
        yield
    finally:
        failure = _failure_of(child, reader, call.started + _WAIT)
        runs.note_outcome(project, _JOB, failure, call.now)
        if failure:  # for the person alone: the client decides on a call as it would have
            reply.notice = f"{reply.notice} {failure}".strip()
        if failure not in ("", _LATE):
            with suppress(OSError):
                is_prompt = call.event.kind == "prompt"
                watch.note_failure(project.work_tree_memory, occasion.session, is_prompt)


def _copy_and_exit(project: Project, call: HookCall, occasion: Occasion, writer: int) -> None:
    with suppress(BaseException):
        leave_client(_TIMEOUT)
        try:
            from handoff_tools.hook.copy import copy_for

            copy_for(project, call, occasion)
            os.write(writer, _DONE)
        except Exception as error:
            os.write(writer, explain(error).encode(errors="replace")[:1000])
    os._exit(0)


def _failure_of(child: int, reader: int, deadline: float) -> str:
    """Why there is no copy by then; empty if there is one."""
    if not select.select([reader], [], [], max(0, deadline - time.time()))[0]:
        return _LATE
    os.waitpid(child, 0)
    if (answer := os.read(reader, 1000)) == _DONE:
        return ""
    why = answer.decode(errors="replace") or "Its process was killed."
    return f"Uncommitted work was not kept: {why}"
