"""The full hook. What only some events need is imported where it is used."""

import os
import signal
import sys
import time

from handoff_tools.clients import NAMES, caller_of, client_named
from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.hook_event import PING, HookEvent, HookReply, Source
from handoff_tools.hook.call import HookCall
from handoff_tools.hook.occasions import occasion_at
from handoff_tools.project import opt_out, places
from handoff_tools.project.failures import clear_failure
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.system.files import Json

_USAGE = f"usage: continuity-hook {{{','.join(NAMES)}}} [--user], with a hook's JSON on stdin"
_NO_INPUT = "Its input was not a JSON object. Run `continuity hooks install` again."
_TIMEOUT = 22  # seconds for the work; clients are told to wait 30
_FAILURE_TIMEOUT = 3  # seconds more, to say what went wrong


class _Deadline(BaseException):
    """Not an `Exception`, so that nothing on the way can take it for a failure and carry on."""


def respond(name: str, installed_in: str, payload: Json | None) -> None:
    """Do what an event calls for, in a hook of the client with this name, and print the reply."""
    if name in NAMES:
        _run(client_named(name), installed_in, payload)
    else:
        print(_USAGE, file=sys.stderr)


def _run(owner: Caller, installed_in: str, payload: Json | None) -> None:
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_TIMEOUT)
    call = HookCall(
        client=owner,
        event=HookEvent(),
        payload=payload or {},
        root="",
        installed_in=installed_in,
        started=time.time(),
    )
    reply = HookReply()  # after a failure, it holds what was gathered before
    try:
        if payload is None:
            raise ContinuityError(_NO_INPUT)
        if (client := caller_of(owner, payload)) is not owner:
            call = call._replace(client=client, installed_in=f"{owner.name}-{installed_in}")
        event = client.parse(payload)
        call = call._replace(event=event)
        if event.name == PING:
            print(PING)
        elif not event.kind and client is owner:  # a guest sends many that we have no use for
            _note_unknown(call._replace(root=_project(client, event.folder)))
        if not event.kind or _is_off(client, event) or not (root := _project(client, event.folder)):
            return
        call = call._replace(root=root)
        if event.kind == "end" and client.has_short_exit_timeout:
            from handoff_tools.hook.background import detach

            detach(_TIMEOUT)
        _work(call, reply)
    except (Exception, _Deadline) as error:
        signal.alarm(_FAILURE_TIMEOUT)
        _fail(call, error, reply)
    finally:
        if reply.context or reply.notice:
            print(call.client.render(call.event, reply), flush=True)
    if reply.is_first_briefing:
        from handoff_tools.hook.stand_in import stand_in_for_cron

        stand_in_for_cron(call)


def _work(call: HookCall, reply: HookReply) -> None:
    if occasion := occasion_at(call):
        from handoff_tools.hook.keep import keeping_work

        with keeping_work(call, occasion, reply):
            _react(call, reply)
    else:
        _react(call, reply)
    clear_failure(call.root, call.job)
    if call.event.kind == "start":
        clear_failure(call.root, call._replace(event=HookEvent()).job)


def _react(call: HookCall, reply: HookReply) -> None:
    if call.event.kind in ("command", "stop"):
        return  # words for the model would bear on the call, or force another turn
    from handoff_tools.hook.guide import react
    from handoff_tools.hook.moved import tell_of_move

    reaction = react(call)
    reply.context += reaction.advice
    if reaction.briefing:
        _brief(call, reaction.briefing, reply)
    tell_of_move(call, reply)
    if reaction.is_compacting or reaction.is_ending or reaction.stuck:
        from handoff_tools.hook.save import hand_off

        hand_off(call, reaction, reply)


def _brief(call: HookCall, source: Source, reply: HookReply) -> None:
    from handoff_tools.project.project import Project
    from handoff_tools.system.meanwhile import Meanwhile
    from handoff_tools.view import WorkTreeView

    project = Project.find(call.root)
    view = Meanwhile(lambda: WorkTreeView(project, call.now).ask_ahead())
    from handoff_tools.hook.briefing import brief  # while git answers

    brief(call, view.result(), source, reply)


def _fail(call: HookCall, error: BaseException, reply: HookReply) -> None:
    """Tell the agent if that costs it its briefing, and leave the cause for `status`."""
    is_late = isinstance(error, _Deadline)
    is_unbriefed = call.root and call.event.kind == call.client.briefs_at and not reply.context
    if is_unbriefed:
        reply.context = ["continuity could not brief you. `continuity status` says why."]
        reply.notice = "the briefing failed. `continuity status` says why."
    if root := call.root or _project(call.client, "."):
        from handoff_tools.project import runs
        from handoff_tools.project.project import Project

        failure = f"It took over {_TIMEOUT} seconds." if is_late else explain(error)
        runs.note_outcome(Project.find(root), call.job, failure, call.now)
    if is_unbriefed and is_late:  # last, as this may run out of time too
        from handoff_tools.hook.briefing import briefing_of_ledger

        reply.context = [briefing_of_ledger(call)]
        reply.notice = "time ran out, so the briefing holds the ledger alone."


def _note_unknown(call: HookCall) -> None:
    """The client may have renamed its events, or another program may be running its hooks."""
    if call.root:
        from handoff_tools.project import runs
        from handoff_tools.project.project import Project

        what = f"the event {call.event.name!r}" if call.event.name else "a payload with no event"
        message = f"{call.client.title}'s hook was sent {what}, which continuity does not know."
        runs.note_once(Project.find(call.root), message, call.now)


def _give_up(*_: object) -> None:
    signal.alarm(_FAILURE_TIMEOUT)  # in case something on the way out waits too
    raise _Deadline


def _is_off(client: Caller, event: HookEvent) -> bool:
    """Whether the session is never to be read."""
    root, tree = places.find_project(event.folder)
    if opt_out.is_asked():
        from handoff_tools.hook.off import note_off

        note_off(client, event, root, tree)
        return True
    return bool(opt_out.noted(root, tree, opt_out.key_of(event.session_id)))


def _project(client: Caller, folder: str) -> str:
    """The root of the project of a session that is now in `folder`; empty unless it opted in."""
    root, tree = places.find_project(folder)
    first_root, first_tree = places.find_project(os.environ.get(client.folder_variable) or root)
    candidates = [(first_root, first_tree), (root, tree)]
    # The agent may have gone to another work tree, but its session is no other repository's.
    if tree and first_tree and tree.common_dir == first_tree.common_dir:
        candidates.reverse()
    return next((root for root, tree in candidates if places.has_opted_in(root, tree)), "")
