"""`continuity-hook CLIENT`: what agent clients call. Whatever happens, it exits 0 and soon."""

import gc
import json
import os
import select
import signal
import sys
from contextlib import suppress
from datetime import UTC, datetime

from handoff_tools.clients import NAMES, caller_of, client_named
from handoff_tools.clients.base.client import PING, Client, Moment
from handoff_tools.hook.guide import HookCall, Reaction, react
from handoff_tools.project import cache, places
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.system.files import Json

_USAGE = f"usage: continuity-hook {{{','.join(NAMES)}}} [--user], with a hook's JSON on stdin"
_INPUT_PATIENCE = 1  # seconds of silence on stdin
_PATIENCE = 23  # seconds for the work; clients are told to wait 30
_LAST_WORDS = 3  # seconds more, to say what went wrong
_LARGEST_PAYLOAD = 64 * 2**20


class _Deadline(BaseException):
    """Not an `Exception`, so that nothing on the way can take it for a failure and carry on."""


def main() -> None:
    """Run the hook. An exit code of 2 would block the agent's prompt or its compaction."""
    gc.set_threshold(100_000)  # a run is mostly imports, which leave no garbage to look for
    with suppress(BaseException):
        if sys.argv[1:2] and sys.argv[1] in NAMES:
            _run(client_named(sys.argv[1]), "user" if "--user" in sys.argv else "project")
        else:
            print(_USAGE, file=sys.stderr)
        sys.stdout.flush()
    os._exit(0)  # nothing is left to tidy, and a closed pipe must not change the exit code


def _run(client: Client, scope: str) -> None:
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_PATIENCE)
    now, payload, moment, root = datetime.now(UTC), {}, None, ""
    context: list[str] = []  # for the model; it holds what was gathered before a failure
    try:
        payload = _read_payload()
        if payload.get("hook_event_name") == PING:
            print(PING)
        if (caller := caller_of(client, payload)) is not client:
            client, scope = caller, f"{client.name}-{scope}"
        moment = client.moments.get(str(payload.get("hook_event_name")))
        if moment == "command" and not _can_destroy(client.command_in(payload)):
            return
        if not moment or _is_off(payload) or not (root := _project(client, payload)):
            return
        if moment == "end" and client.hurries_exit:
            _detach()
        _work(HookCall(client, payload, root, scope, now), moment, context)
    except (Exception, _Deadline) as error:
        signal.alarm(_LAST_WORDS)
        is_late = isinstance(error, _Deadline)
        if root and moment == client.briefs_at and not any(context):
            context.append("continuity could not brief you. `continuity status` says why.")
            if is_late:
                from handoff_tools.hook.actions import brief_from_ledger

                context[-1] = brief_from_ledger(root, now)
        if place := root or _project(client, {}):
            failure = f"It took over {_PATIENCE} seconds." if is_late else explain(error)
            from handoff_tools.project import runs
            from handoff_tools.project.project import Project

            runs.outcome(
                Project.find(place), f"hook-{client.name}-{moment or 'input'}", failure, now
            )
    finally:
        if any(context):
            print(client.reply(payload, "\n".join(filter(None, context))))


def _work(call: HookCall, moment: Moment, context: list[str]) -> None:
    if moment == "command":  # it says nothing, so the client decides on the call as it would have
        from handoff_tools.hook.actions import keep_work

        keep_work(call, call.client.command_in(call.payload))
    reaction = Reaction() if moment == "command" else react(call, moment)
    context.append(reaction.advice)
    if reaction.briefing:
        from handoff_tools.hook.actions import brief

        context.extend(brief(call, reaction.briefing))
    if reaction.trigger:
        from handoff_tools.hook.actions import hand_off

        context.append(hand_off(call, reaction.trigger, reaction.stuck))
    for job in (moment, "input") if moment == "start" else (moment,):
        cache.forget(call.root, f"failures/hook-{call.client.name}-{job}")


def _can_destroy(command: str) -> bool:
    from handoff_tools.sessions.destruction import can_destroy

    return can_destroy(command)


def _give_up(*_: object) -> None:
    signal.alarm(_LAST_WORDS)  # in case something on the way out waits too
    raise _Deadline


def _read_payload() -> Json:
    """The JSON object on stdin, without waiting for an end of file that may never come."""
    data = bytearray()
    while len(data) < _LARGEST_PAYLOAD and select.select([0], [], [], _INPUT_PATIENCE)[0]:
        if not (chunk := os.read(0, 2**20)):
            break
        data += chunk
        if chunk.rstrip().endswith(b"}") and data.lstrip().startswith(b"{"):
            with suppress(ValueError):
                return dict(json.loads(data.decode(errors="replace")))
    raise ContinuityError("Its input was not a JSON object. Run `continuity hooks install` again.")


def _is_off(payload: Json) -> bool:
    """Whether the session is never to be read. That is noted even before a project opts in."""
    root, tree = places.find_project(str(payload.get("cwd") or "."))
    return places.is_off(root, tree, str(payload.get("session_id") or ""))


def _project(client: Client, payload: Json) -> str:
    """The root of the session's project; empty if that has not opted in."""
    here = places.find_project(str(payload.get("cwd") or "."))
    start = places.find_project(os.environ.get(client.folder_variable) or here[0])
    # The agent may have gone to another work tree, but its session is no other repository's.
    is_same = here[1] and start[1] and here[1].common_dir == start[1].common_dir
    candidates = (here, start) if is_same else (start, here)
    return next((root for root, tree in candidates if places.has_opted_in(root, tree)), "")


def _detach() -> None:
    """Carry on in a child that outlives the client, and let the client go."""
    reader, writer = os.pipe()
    if os.fork():
        os.close(writer)
        os.read(reader, 1)  # until the child has left our process group, which may be killed
        os._exit(0)
    os.setsid()
    signal.alarm(_PATIENCE)  # a child does not inherit it
    for stream in 0, 1, 2:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.close(writer)
