"""Works out what a hook's event calls for, and guides the agent after a tool call.

That is by far the commonest event, so this imports nothing that a handoff or a briefing needs.
"""

import json
from datetime import datetime
from typing import NamedTuple

from handoff_tools.clients.base.client import Client, Moment
from handoff_tools.project import cache, places
from handoff_tools.sessions import guidance
from handoff_tools.system import files
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum

_REMEMBERED = 30  # events


class HookCall(NamedTuple):
    """One call of a hook. `scope` says whose settings made it, and which of them."""

    client: Client
    payload: Json
    root: str
    scope: str
    now: datetime

    @property
    def session_id(self) -> str:
        """The session that it is about."""
        return str(self.payload.get("session_id") or "")


class Reaction(NamedTuple):
    """What is called for. Each part may be empty."""

    advice: str = ""
    briefing: str = ""  # why one is due
    trigger: str = ""  # of a handoff that is due
    stuck: str = ""  # the summary for it, if the agent is stuck


def react(call: HookCall, moment: Moment) -> Reaction:
    """Judge an event in the light of what its session's hooks remember."""
    name = f"hooks/{call.client.name}-{checksum(call.session_id):08x}"
    with files.locked(cache.folder(call.root, "hooks")):
        memory = cache.load(call.root, name)
        if not _claim(call, memory):
            return Reaction()
        if not memory.get("is_home_noted"):
            _note_home(call)
            memory["is_home_noted"] = True
        reaction = _judge(call, moment, memory)
        try:
            cache.store(call.root, name, memory)
        except OSError:
            if moment != "start":  # a full disk is no reason to go without a briefing
                raise
    return reaction


def _claim(call: HookCall, memory: Json) -> bool:
    """An event comes once for each settings file with our hooks that the client reads."""
    event, claims = str(checksum(json.dumps(call.payload))), memory.get("claims", {})
    scope = claims.pop(event, call.scope)
    memory["claims"] = dict([*claims.items(), (event, scope)][-_REMEMBERED:])
    return bool(scope == call.scope)


def _note_home(call: HookCall) -> None:
    """Cron, and the user's other account, know of a second configuration folder only from this."""
    path = str(call.payload.get("transcript_path") or "")
    home = call.client.home_of(path) or call.client.data_home()
    memory = places.memory_of(*places.find_project(call.root))
    homes = memory.load("homes")
    known = homes.get(call.client.name, [])
    memory.note("homes", homes | {call.client.name: sorted({*known[-9:], home})})


def _judge(call: HookCall, moment: Moment, memory: Json) -> Reaction:
    client, payload = call.client, call.payload
    is_compacting = moment == "compact" and client.compacts(payload, memory, lambda: _tokens(call))
    trigger = "pre-compact" if is_compacting else "session-end" if moment == "end" else ""
    reaction = Reaction(briefing=client.briefing_due(moment, payload, memory), trigger=trigger)
    turn = payload.get(client.turn_key)
    if moment == "prompt" or (moment == "tool" and turn != memory.get("turn")):
        memory |= {"turn": turn, "streaks": {}}  # after the user has spoken, nothing is a repeat
    if moment != "tool":
        return reaction
    use = client.tool_use(payload)
    faults = guidance.new_faults(use, client.recent_events(payload), memory)
    advice = "\n".join(dict.fromkeys(f"continuity: {guidance.advice(f)}" for f in faults))
    if faults and faults[0].kind == "stuck":
        stuck = f"Stuck: the same {use.call.tool} call failed {faults[0].amount} times in a row."
        stuck += f" It was: {use.call.command}" if use.call.command else ""
        reaction = reaction._replace(trigger="scheduled", stuck=stuck)
    return reaction._replace(advice=advice)


def _tokens(call: HookCall) -> int:
    """The tokens in context. One huge result can push the last count out of the usual tail."""
    tails = (call.client.recent_events(call.payload, thorough) for thorough in (False, True))
    return next(filter(None, (guidance.latest_usage(tail).tokens for tail in tails)), 0)
