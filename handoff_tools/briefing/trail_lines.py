"""A trail in words: one line for each entry, or for each run of reads, edits or other tools."""

import re
from collections import Counter
from itertools import groupby

from handoff_tools.briefing.layout import cut, quoted
from handoff_tools.clients import title_of
from handoff_tools.sessions.trail import Kind, Status, TrailEntry, gap_for
from handoff_tools.system.text import both_ends, code, count, one_line

Run = list[TrailEntry]  # the entries of one line
_RUNS: dict[Kind, str] = {"read": "Read", "edit": "Edited", "tool": "Called"}
_SPEAKERS: dict[Kind, str] = {
    "agent": "Agent",
    "user": "User",
    "report": "Another agent",
    "scheduled": "A scheduled prompt, not the user's words",
    "summary": "The context was compacted",
    "plan": "The user approved the plan",
    "rewind": "The user later took back a turn here. That did not undo the commands that follow",
}
_STATUSES: dict[Status, str] = {
    "ok": "ok",
    "passed": "passed",
    "failed": "failed",
    "passed-later": "failed, passed later",
    "timeout": "timed out",
    "ended": "ended",
    "open": "outcome unknown",
    "running": "left running",
    "stopped": "stopped",
    "refused": "not run, as the user refused",
    "not-run": "not run",
}


def runs_in(trail: list[TrailEntry]) -> list[Run]:
    """The entries of each line."""
    runs: list[Run] = []
    for (kind, _), group in groupby(trail, key=lambda entry: (entry.kind, _is_attempt(entry))):
        entries = list(group)
        if kind in (*_RUNS, "gap"):
            runs.append(entries)
        else:
            runs += [[entry] for entry in entries]
    return runs


def line_for(run: Run, longest: int) -> str:
    """A run as an item of a list, in about so many bytes. What is not ours stays quoted."""
    entry = run[0]
    match entry.kind:
        case "read" | "edit" | "tool":
            label = "Tried to edit" if _is_attempt(entry) else _RUNS[entry.kind]
            text = f"{label}: {_listed(run, longest)}"
        case "command":
            text = _command(entry, longest)
        case "subagent":
            text = f"Subagent “{one_line(entry.text, 200)}”: {_report(entry, longest)}"
        case "session":
            id = code(one_line(entry.text[:13], 13))
            text = f"The {title_of(entry.client)} session {id} took over."
        case "gap":
            calls = gap_for(run).calls
            text = f"[… {count(calls, 'call')}]" if calls else "[…]"
        case kind if entry.text:
            text = f"{_SPEAKERS[kind]}: {_words(entry.text, longest)}"
        case kind:
            text = f"{_SPEAKERS[kind]}."
    return f"\n- {text}"


def _is_attempt(entry: TrailEntry) -> bool:
    """Whether this is an edit that is not known to have changed its file."""
    return entry.kind == "edit" and entry.status not in ("ok", "ended")


def _words(text: str, longest: int) -> str:
    text = re.sub(r"([━─═=_*-])\1{9,}", r"\1\1\1", text)  # a rule takes room, and says nothing
    return cut(quoted(text), longest, keeps_ends=True)


def _report(entry: TrailEntry, longest: int) -> str:
    if not entry.output:
        return _STATUSES[entry.status]
    verb = "failed, saying" if entry.status == "failed" else "reported"
    return f"{verb}: {_words(entry.output, longest)}"


def _command(entry: TrailEntry, longest: int) -> str:
    output = cut(_on_one_line(entry.output), max(longest * 2 // 3, 100), keeps_ends=True)
    command = cut(_flat(entry.text), max(longest - len(output), 100), keeps_ends=True)
    told = f" → {code(output)}" if output else ""
    return f"Ran {code(command)}: {_STATUSES[entry.status]}{told}"


def _listed(run: Run, longest: int) -> str:
    """Each subject once, with how it last went. Where they do not all fit, the latest do."""
    latest = {(entry.tool, entry.text): entry for entry in run}
    times = Counter((entry.tool, entry.text) for entry in run if entry.kind == "tool")
    items = []
    for key, entry in latest.items():
        item = _item(entry, max(longest // 2, 120))
        items.append(f"{item} ({times[key]} times)" if times[key] > 1 else item)
    shown: list[str] = []
    for item in reversed(list(dict.fromkeys(items))):
        longest -= len(item.encode()) + 2
        if shown and longest < 0:
            shown.append("…")
            break
        shown.append(item)
    return ", ".join(reversed(shown))


def _item(entry: TrailEntry, longest: int) -> str:
    subject = code(both_ends(_flat(entry.text), longest)) if entry.text else ""
    is_plain = re.match(r"(?i)read|view|list", entry.tool) or entry.kind == "edit"
    words = [subject] if subject and is_plain else [one_line(entry.tool, 100), subject]
    if entry.status == "failed" and not entry.tool:  # as a search that finds nothing does
        words.append("(failed or found nothing)")
    elif entry.status not in ("ok", "ended"):
        words.append(f"({_STATUSES[entry.status]})")
    return " ".join(filter(None, words))


def _flat(command: str) -> str:
    """On one line, and without saying that it is about the project's own folder."""
    return _on_one_line(command.replace("\\\n", " ")).removeprefix("cd . && ").removesuffix(" in .")


def _on_one_line(text: str) -> str:
    return " ⏎ ".join(" ".join(line.split()) for line in text.split("\n") if line.strip())
