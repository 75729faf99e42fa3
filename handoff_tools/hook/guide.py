"""Works out what a hook's event calls for, and guides the agent after a tool call.

That is a common event, so this imports nothing that a handoff or a briefing needs.
"""

from handoff_tools.clients.base.client import Client
from handoff_tools.clients.base.hook_event import BriefingMemory, Source
from handoff_tools.hook import shortcut, terms
from handoff_tools.hook.call import HookCall
from handoff_tools.hook.terms import Terms
from handoff_tools.project import cache, places
from handoff_tools.sessions import guidance
from handoff_tools.sessions.faults import Fault
from handoff_tools.sessions.guidance import GuidanceMemory
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record


class Reaction(Record):
    """What is called for. Each part may be missing."""

    advice: list[str] = []
    briefing: Source | None = None  # why one is due
    is_compacting: bool = False
    is_ending: bool = False
    stuck: Fault | None = None


class _SessionMemory(Record):
    """What a session's hooks remember from one to the next. It holds no words."""

    claims: dict[str, str] = {}  # which settings answer each recent event, by its fingerprint
    is_home_noted: bool = False
    turn: str = ""
    guidance: GuidanceMemory | None = None
    briefing: BriefingMemory | None = None
    terms: Terms | None = None


def react(call: HookCall) -> Reaction:
    """Judge an event in the light of what its session's hooks remember."""
    name = cache.hook_memory(call.client.name, call.event.session_id)
    file = cache.CacheFile(call.root, name, _SessionMemory)
    with files.locked(cache.folder(call.root, "hooks")):
        memory = file.load()
        if not shortcut.claim(memory.claims, call.event.fingerprint, call.installed_in):
            return Reaction()
        if not memory.is_home_noted:
            _note_home(call)
            memory.is_home_noted = True
        reaction = _judge(call, memory)
        try:
            file.store(memory)
        except OSError:
            if call.event.kind != "start":  # a full disk is no reason to go without a briefing
                raise
    return reaction


def _note_home(call: HookCall) -> None:
    from handoff_tools.clients.homes import note_home

    if isinstance(call.client, Client):
        transcript = call.client.transcript_of(call.event)
        path = transcript.path if transcript else call.event.transcript_path
        note_home(call.client, path, places.memory_folder(*places.find_project(call.root)))


def _judge(call: HookCall, memory: _SessionMemory) -> Reaction:
    client = call.client
    event = call.event
    memory.briefing = memory.briefing or BriefingMemory()
    reaction = Reaction(is_ending=event.kind == "end")
    if event.kind == "compact":
        reaction.is_compacting = client.compacts(event, memory.briefing, lambda: _tokens(call))
    reaction.briefing = client.briefing_due(event, memory.briefing)
    if event.kind == "prompt" or (event.kind == "tool" and event.turn != memory.turn):
        memory.turn = event.turn
        memory.terms = None
        if memory.guidance:
            memory.guidance.streaks.clear()  # after the user has spoken, nothing is a repeat
    if event.kind == "tool":
        faults = _see_tool_call(call, memory)
        reaction.advice = list(dict.fromkeys(map(guidance.advice, faults)))
        reaction.stuck = next((fault for fault in faults if fault.kind == "stuck"), None)
    return reaction


def _see_tool_call(call: HookCall, memory: _SessionMemory) -> list[Fault]:
    """Its new faults. If none stands, the calls after it get terms for the shortcut."""
    known = memory.guidance = memory.guidance or GuidanceMemory()
    if not (use := call.event.tool_use):
        raise ContinuityError("Its input named no tool. Run `continuity hooks install` again.")
    if not terms.can_have_terms(call):
        return guidance.new_faults(use, call.client.recent_events(call.event), known)
    if memory.terms and memory.terms.answer is not None:
        is_repeat = terms.repeats_last_call(call, memory.terms)
        guidance.note_unseen_call(known, use if is_repeat else None)
    read_to = terms.transcript_size(call)
    recent = call.client.recent_events(call.event)
    faults = guidance.new_faults(use, recent, known)
    memory.terms = None if faults or known.told else terms.terms_after(call, use, recent, read_to)
    return faults


def _tokens(call: HookCall) -> int:
    """The tokens in context. One huge result can push the last count out of the usual tail."""
    for thorough in False, True:
        if tokens := guidance.latest_usage(call.client.recent_events(call.event, thorough)).tokens:
            return tokens
    return 0
