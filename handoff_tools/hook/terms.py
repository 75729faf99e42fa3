"""The terms on which `shortcut.py` may let a session's next tool calls pass."""

import os

from handoff_tools.hook import shortcut
from handoff_tools.hook.call import HookCall
from handoff_tools.kept_work import watch
from handoff_tools.project import handovers, opt_out, places
from handoff_tools.project.failures import failure_path
from handoff_tools.sessions import guidance
from handoff_tools.sessions.events import Event, ToolUse
from handoff_tools.system.record import Record

_MOST_CALLS = 20  # in a row, so that whatever the shortcut cannot see is told soon all the same


class Terms(Record):
    """No field but `answer` has a default, since the cache leaves those out."""

    setting: int
    calls_left: int
    request: int  # of the last call
    answer: int | None = None  # to it, if it has passed by the shortcut
    read_to: int  # in the transcript
    most_tokens: int
    void_if: list[str]  # any of these files exists
    watch: str  # in which to note the end of each call; empty if there is none


def can_have_terms(call: HookCall) -> bool:
    """Whether this is an event of the kind that the shortcut takes."""
    is_own_call = call.event.kind == "tool" and not call.event.is_subagents
    return is_own_call and call.client.name == shortcut.CLIENT


def transcript_size(call: HookCall) -> int:
    """Take it before the transcript is read, so that no row falls between two hooks."""
    path = call.event.transcript_path
    return os.path.getsize(path) if os.path.isfile(path) else 0


def repeats_last_call(call: HookCall, terms: Terms) -> bool:
    """Whether a call is just like the one that has last passed by the shortcut."""
    this = shortcut.request_of(call.payload), shortcut.answer_of(call.payload)
    return this == (terms.request, terms.answer) and "error" not in call.payload


def terms_after(call: HookCall, use: ToolUse, recent: list[Event], read_to: int) -> Terms | None:
    """Those that hold after a healthy call; None if the next may have to be warned."""
    most_tokens = guidance.tokens_before_warning(use, recent, shortcut.LONGEST_ANSWER)
    if guidance.latest_usage(recent).tokens > most_tokens:
        return None
    root, tree = places.find_project(call.root)
    own_memory = places.work_tree_memory_folder(root, tree)
    return Terms(
        setting=shortcut.setting_of(call.payload),
        calls_left=_MOST_CALLS,
        request=shortcut.request_of(call.payload),
        read_to=read_to,
        most_tokens=most_tokens,
        void_if=[
            *opt_out.paths(root, tree, opt_out.key_of(call.event.session_id)),
            handovers.word_path(places.memory_folder(root, tree), call.event.session_id),
            failure_path(call.root, call.job),
        ],
        watch=watch.path(own_memory) if tree and watch.exists(own_memory) else "",
    )
