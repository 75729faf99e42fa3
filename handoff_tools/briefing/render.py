"""Puts a briefing into words."""

import re
from dataclasses import replace

from handoff_tools.archive.conversation import items_of
from handoff_tools.briefing.layout import Part, lay_out
from handoff_tools.briefing.model import Briefing, Drift
from handoff_tools.clients import title_of
from handoff_tools.ledger.vocabulary import WORKING_SET, Field
from handoff_tools.project.dates import duration, instant, utc_minute
from handoff_tools.project.text import code, count, one_line
from handoff_tools.sessions.findings import finding_of
from handoff_tools.sessions.session import Session, how_it_ended


def render(briefing: Briefing) -> str:
    """The whole text, within its budget."""
    state, sessions = briefing.state, briefing.sessions
    steps, old = state.texts(Field.NEXT), briefing.long_blockers
    blockers = [f"**Blocked for over 48 hours:** {item}" for item in old]
    blockers += [item for item in state.texts(Field.BLOCKED) if item not in set(old)]
    parts = [
        _last_session(briefing),
        Part("Next action", steps[:1], is_urgent=True),
        Part("Deadlines", _deadlines(briefing), is_urgent=True),
        Part("Blockers", blockers, is_urgent=True),
        Part("Goal", state.texts(Field.GOAL)),
        Part("In progress", state.texts(Field.NOW)),
        *map(_from_transcript, sessions[:1]),
        Part(
            "Dropped promises (left the ledger unfinished; do them, or `save --drop` them)",
            briefing.dropped_promises,
        ),
        Part("Drift since this was recorded", _drift(briefing.drift)),
        Part("Recent sessions", list(map(_session_line, sessions)) if sessions[1:] else []),
        Part("Faults in the transcript (see `continuity recover`)", _faults(briefing)),
        Part("Later steps", steps[1:]),
        Part("Recently done", state.texts(Field.DONE)[::-1], most=8),
        Part("Decisions", state.texts(Field.DECISIONS)[::-1], most=8),
        Part("Open questions", state.texts(Field.QUESTIONS)),
        Part("Files", state.texts(*WORKING_SET), most=8),
        Part("Other notes", _notes(state.rest), most=20),
        Part("Trouble in continuity itself (see `continuity status`)", briefing.troubles),
    ]
    return lay_out(*_origin(briefing), parts)


def _origin(briefing: Briefing) -> tuple[str, str]:
    """Where the record comes from, and the command that shows all of it."""
    origin = briefing.origin
    if origin.kind == "ledger":
        idle = duration(briefing.now - origin.written)
        age = f"{'stale, ' * origin.is_stale}last active {idle} ago"
        also = ", and this work tree's sessions" * bool(briefing.sessions)
        return f"From the ledger {code(origin.name)}, {age}{also}.", "`continuity show`"
    if origin.kind == "sessions":
        return "From this work tree's sessions; nothing is written in a ledger.", "`continuity log`"
    if origin.kind == "nothing":
        nothing = "Nothing is recorded for this work tree or branch."
        return f"{nothing} `continuity log` lists all handoffs.", "`continuity log`"
    by = f"committed by {one_line(origin.author, 60)}" if origin.author else "written elsewhere"
    whose = {
        "own": ", the last of this work tree",
        "borrowed": f", {by}; this work tree has no record of its own",
    }.get(origin.kind, "")
    return f"From the handoff {code(origin.name)}{whose}.", code(f"continuity show {origin.name}")


def _title(session: Session) -> str:
    active = instant(session.active)
    words = [
        title_of(session.client),
        "session",
        session.id[:13],
        f"of {utc_minute(active)}" if active else "",
    ]
    return " ".join(filter(None, words))


def _last_session(briefing: Briefing) -> Part:
    if briefing.reader.occasion == "compact":  # a call that looks open only lags in the file
        return Part("This session", ["Its context has just been compacted."], is_urgent=True)
    lines, title = [], "Last session"
    for last in briefing.sessions[:1]:
        title = "This session so far" if last.id == briefing.reader.session_id else title
        in_flight = items_of(Session("", in_flight=last.in_flight))
        lines.append("\n".join([f"The {_title(last)} {how_it_ended(last)}.", *in_flight]))
        for fault in [fault for fault in last.faults if fault.kind in ("lost", "stuck")][-3:]:
            lines.append(f"{code(fault.subject or fault.tool)}: {finding_of(fault).meaning}")
    if last_handoff := briefing.last_handoff:
        header, summary = last_handoff
        when = f" of {utc_minute(header.date)}" if header.date else ""
        about = one_line(f"a {header.trigger} one{when} (status: {header.status})", 150)
        lines.append(f"The last handoff was {about}{f': {summary}' if summary else '.'}")
    return Part(title, lines, is_urgent=True)


def _from_transcript(session: Session) -> Part:
    lines = items_of(replace(session, in_flight=[]))
    lines += [f"Files edited: {', '.join(map(code, session.edits))}"] if session.edits else []
    return Part(f"From the transcript of the {_title(session)}", lines)


def _session_line(session: Session) -> str:
    """A session that ended badly keeps its details here, whatever has happened since."""
    details = replace(session, reply="", todos={}, error="")
    facts = [session.first_request] if session.ending == "finished" else items_of(details)
    parts = [f"The {_title(session)} {how_it_ended(session)}.", *facts]
    return " ".join(one_line(part, 200) for part in parts)


def _faults(briefing: Briefing) -> list[str]:
    found = (finding_of(fault) for session in briefing.sessions[:1] for fault in session.faults)
    return [f"{f.kind} at line {f.line}: {f.meaning} {f.next_step}" for f in found if f.matters][:3]


def _drift(drift: Drift) -> list[str]:
    lines = []
    if drift.branches:
        then, now = drift.branches
        here = code(now) if now else "a detached HEAD"
        lines.append(f"Another branch: this record is from {code(then)}; you are on {here}.")
    if drift.is_rewritten:
        lines.append("The branch has had its history rewritten (a squash, rebase or reset).")
    if drift.commits:
        latest = "; ".join(one_line(commit, 80) for commit in drift.commits[:3])
        lines.append(f"{count(len(drift.commits), 'new commit')}, latest first: {latest}")
    if drift.gone:
        lines.append(f"Named, but gone: {', '.join(map(code, drift.gone))}")
    return lines


def _deadlines(briefing: Briefing) -> list[str]:
    """Overdue ones first, then the nearest. One whose date is in doubt is shown as typed."""
    now, deadlines = briefing.now, briefing.deadlines.items()
    dated = [
        f"**Overdue by {duration(now - due)}:** {item}"
        if due < now
        else f"{item}: due in {duration(due - now)}"
        for due, item in sorted((due, item) for item, due in deadlines if due)
    ]
    return dated + [item for item, due in deadlines if not due]


def _notes(rest: str) -> list[str]:
    """Text that fits no field, a paragraph at a time, each under its own heading."""
    notes, heading = [], ""
    text = re.sub(r"(?s)<!--.{0,5000}?-->", "", rest)
    for paragraph in re.split(r"\n{2,}|\n(?=#+ )", text):
        if title := re.match(r"#+ (.*)\n?", paragraph):
            heading, paragraph = f"{title[1]}: ", paragraph[title.end() :]
        paragraph = paragraph.strip()
        is_label = "\n" not in paragraph and paragraph.rstrip("* ").endswith(":")
        is_placeholder = re.match(r"[\w -]+: \W*(?i:no(?:ne|thing)\b)", paragraph)
        if paragraph and not is_label and not is_placeholder:
            gap = "\n" if heading and "\n" in paragraph else ""
            notes.append(heading + gap + paragraph)
            heading = ""
    return notes
