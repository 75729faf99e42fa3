"""Folds the events of a transcript into a `Session`. A fold can be stored, and taken up again."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from handoff_tools.privacy.raw_text import bounded
from handoff_tools.privacy.redactor import Redactor
from handoff_tools.privacy.thinking import without_thinking
from handoff_tools.sessions import events, words
from handoff_tools.sessions.chain import Chain, ChainState, Walk
from handoff_tools.sessions.detectors import Detectors
from handoff_tools.sessions.effects import Effects
from handoff_tools.sessions.endings import Interlude, ending_of
from handoff_tools.sessions.events import (
    LONGEST_COMMAND,
    Call,
    CommandReport,
    Entry,
    Event,
    Mark,
    Message,
    Nested,
    Note,
    Result,
)
from handoff_tools.sessions.faults import Fault
from handoff_tools.sessions.grasp import Grasp
from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.our_words import without_briefings
from handoff_tools.sessions.reads import only_reads, prints_contents
from handoff_tools.sessions.said_keeper import SaidKeeper
from handoff_tools.sessions.session import Said, Session
from handoff_tools.sessions.shell import as_shown, quoted_path, without_documents
from handoff_tools.sessions.standing_rules import condensed
from handoff_tools.sessions.stashing import stashing_in
from handoff_tools.sessions.tracker import Tracker, TrackerState
from handoff_tools.sessions.trail import TrailEntry, kind_of, last_words
from handoff_tools.sessions.trail_keeper import Draft, TrailKeeper
from handoff_tools.sessions.verdicts import Verdict, verdict_on
from handoff_tools.system.dates import instant
from handoff_tools.system.text import both_ends, clip, one_line
from handoff_tools.system.typed_json import with_texts

_LONGEST_PLAN = 14_000
_LONGEST_ASSIGNMENT = 8_000
_MOST_TODOS = 40
_MOST_IN_FLIGHT = 30
_LAST_SECOND = 2**33  # in the year 2242


class ApprovedPlan(NamedTuple):
    """A plan with its line, in case of a rewind."""

    line: int
    text: str


class FoldState(NamedTuple):
    """What a later fold starts from. It holds no raw text."""

    session: Session
    tracker: TrackerState
    detectors: Detectors
    chain: ChainState
    plans: list[ApprovedPlan]  # the latest two
    trail: list[Draft]
    grasp: Grasp
    interlude: Interlude | None = None
    todos_line: int = 0
    is_stashed: bool = False  # the agent has put its edits aside in this turn, and made none since

    @classmethod
    def at_start(cls, client: str) -> "FoldState":
        """The state before a transcript's first row."""
        return cls(
            Session(client=client), TrackerState(), Detectors(), ChainState(), [], [], Grasp()
        )


class Fold:
    """Feed it entries in order. Unless it `keeps_all`, its size does not grow with theirs."""

    def __init__(self, state: FoldState, redactor: Redactor, *, keeps_all: bool = False) -> None:
        self._redactor = redactor
        self.clean = lru_cache(1024)(self._clean)
        self._session = state.session
        self._tracker = Tracker(state.tracker)
        self._detectors = state.detectors
        self._detectors.read_on()
        self._chain = Chain(state.chain)
        self._effects = Effects(self._session, self.clean)
        self._trail = TrailKeeper(state.trail, self.clean, keeps_all=keeps_all)
        self._said = SaidKeeper(self._session.said, self._trail, self.clean, keeps_all=keeps_all)
        self._plans = state.plans
        self._grasp = state.grasp
        self._interlude = state.interlude
        self._todos_line = state.todos_line
        self._is_stashed = state.is_stashed
        self.folder_by_client = ""  # where the client files the session, which its rows may not say
        self._is_placed = bool(state.session.id)
        self._active_before: datetime | None = None  # the row that is being taken in

    def see(self, entry: Entry) -> None:
        """Take in the events of one row."""
        self._active_before = self._session.active
        for event in entry.events:
            if isinstance(event, events.Link):
                self._link(event, entry.line)
                continue
            if isinstance(event, Call) and event.command:
                event = event._replace(command=self._placed(event.command, event.folder))
            if isinstance(event, Message | Call | Result | CommandReport | Nested | Note):
                self._note_activity(entry)
            self._event(event, entry)  # first, since the tracker closes the call that it is about
            self._tracker.see(event, entry.line)
            self._detectors.see(event, entry.line)
            self._grasp.see(event)

    def result(self) -> Session:
        """The session so far."""
        walk = self._drop_rewound()
        session = self._session
        trail = self._trail.entries()
        ending = ending_of(session, self._interlude, [p.call for p in self._tracker.calls.pending])
        is_limited = session.is_limited and session.ending == "api-error"
        return session._replace(
            trail=trail,
            ending=ending,
            error=session.error if ending == "api-error" else "",
            is_limited=is_limited,
            limit_resets=session.limit_resets if is_limited else None,
            question=clip(self._question(trail), 1500),
            plan=self._plans[-1].text if self._plans else "",
            in_flight=self._in_flight(),
            failures=self._effects.open_failures(),
            faults=self._faults(walk),
            is_illegible=self._grasp.is_poor,
        )

    def state(self) -> FoldState:
        """What a later fold starts from."""
        tracker = with_texts(self._tracker.state, str)  # a copy
        for pending in tracker.open_calls:  # no file's contents are stored
            command = pending.call.command
            pending.call = pending.call._replace(command=without_documents(command))
            if not command or prints_contents(command):
                pending.printed = ""
        return FoldState(
            self._session,
            with_texts(tracker, self.clean),
            self._detectors,
            self._chain.state(),
            self._plans,
            self._trail.drafts(),
            self._grasp,
            self._interlude,
            self._todos_line,
            self._is_stashed,
        )

    def _clean(self, text: str) -> str:
        return self._redactor.scrub(without_briefings(text)) if text else ""

    def _question(self, trail: list[TrailEntry]) -> str:
        """What awaits the user: the question of an open call, or the one that ends the reply."""
        asked = self.clean("\n".join(p.asks for p in self._tracker.calls.pending if p.asks))
        if asked or self._session.ending != "finished":
            return asked
        earlier = self._interlude.question if self._interlude else ""
        return words.question_in(last_words(trail)) or earlier

    def _in_flight(self) -> list[OpenCall]:
        calls = [p.call for p in self._tracker.calls.pending[-_MOST_IN_FLIGHT:] if not p.asks]
        calls = [call._replace(command=as_shown(call.command)) for call in calls]
        return [
            call._replace(command=one_line(call.command, 400), target=one_line(call.target, 200))
            for call in with_texts(calls, self.clean)
        ]

    def _faults(self, walk: Walk) -> list[Fault]:
        faults = []
        for fault in with_texts(self._tracker.faults, self.clean):
            is_on_abandoned_branch = len(self._chain) > 0 and fault.line not in walk.lines
            if not (is_on_abandoned_branch and fault.kind in ("lost", "orphan")):
                subject = one_line(fault.subject, 300)
                faults.append(fault._replace(tool=fault.tool[:100], subject=subject))
        faults += [Fault("broken-chain", each.line) for each in walk.breaks]
        return faults + self._detectors.faults

    def _note_activity(self, entry: Entry) -> None:
        session = self._session
        session.last_line = entry.line
        session.last_end = entry.end
        session.process = "unknown"
        if time := _time_of(entry):
            session.began = session.began or time
            session.active = time

    def _event(self, event: Event, entry: Entry) -> None:
        session = self._session
        match event:
            case Call():
                session.ending = "unfinished"
                self._count_call()
                self._trail.begin(event, entry.line)
            case Nested(_, Call()):
                session.calls += 1
            case Result():
                if event.outcome == "refused":
                    self._hear_refusal(event, entry)
                self._result(event, entry.line)
            case Nested(_, Result() as result):
                self._result(result, entry.line)
            case CommandReport(id, outcome, text, bare, folder):
                result = Result(id, outcome, text)
                command = self._placed(bare, folder)[:LONGEST_COMMAND]
                verdict = self._judge(command, result, entry.line)
                self._trail.report(bare, command, result, verdict, entry.line)
            case Message("model", text):
                self._trail.add("agent", entry.line, text)
                session.ending = "unfinished"
            case Message("user", text, channel, about):
                self._hear(Said(text, channel, about, entry.line, _time_of(entry)))
            case Message("api-error", text):
                session.ending = "api-error"
                session.error = one_line(self.clean(bounded(text)), 300)
                session.is_limited = False
            case events.Limit(resets):
                session.is_limited = True
                is_known = 0 < resets < _LAST_SECOND
                session.limit_resets = datetime.fromtimestamp(resets, UTC) if is_known else None
            case events.Place():
                self._move(event)
            case events.Edit(path, is_new):
                self._edit(path, is_new)
            case events.Todos():
                self._note_todos(event, entry.line)
            case Note():
                self._note(event, entry.line)
            case events.Rewind(turns):
                self._rewind(turns, entry.line)
            case events.Start() if not session.id:
                session.id = one_line(self._redactor.redact(event.id), 100)
                session.parent = one_line(self._redactor.redact(event.parent), 100)
                session.is_headless = event.is_headless
                self._move(events.Place(event.folder))
                self._move(events.Place(self.folder_by_client))
            case Mark():
                self._mark(event, entry.line)

    def _move(self, place: events.Place) -> None:
        session = self._session
        if folder := self.clean(place.folder):
            session.has_moved |= self._is_placed and folder != (session.folder or ".")
            session.folder = "" if folder == "." else folder
            self._is_placed = True
        if place.branch not in ("", "HEAD"):
            session.branch = one_line(self._redactor.redact(place.branch), 250)

    def _placed(self, command: str, folder: str) -> str:
        """A command that says where it ran, unless that is the project's root or it only reads."""
        folder = self.clean(folder.rstrip("/")) or self._session.folder
        goes_elsewhere = command.startswith(("cd /", 'cd "/', "cd ~"))
        if folder in ("", ".") or not command or goes_elsewhere or only_reads(command):
            return command
        if self._redactor.names_project(command):  # its paths will be shown from the root
            return command
        return f"cd {quoted_path(folder)} && {command}"

    def _count_call(self) -> None:
        session = self._session
        session.calls += 1
        if session.todos_age is not None:
            session.todos_age += 1

    def _note_todos(self, todos: events.Todos, line: int) -> None:
        session = self._session
        kept = [(text, how) for text, how in todos.items if how not in ("deleted", "cancelled")]
        session.todos = {self._short(text): self._short(how) for text, how in kept[-_MOST_TODOS:]}
        session.todos_age = 0 if todos.is_dated else None
        self._todos_line = line

    def _short(self, text: str) -> str:
        return one_line(self.clean(without_thinking(bounded(text))), 200)

    def _result(self, result: Result, line: int) -> None:
        if not (pending := self._tracker.calls.get(result.id)):
            return
        if result.outcome in ("ok", "returned"):
            for path in pending.edits:
                self._edit(path, is_new=False)
            if kind_of(pending.call) == "read":
                self._effects.read(pending.call)
        verdict = None
        if command := pending.call.command:
            result = result._replace(text=pending.printed_with(result.text))
            verdict = self._judge(command, result, line)
        self._trail.end(pending, result, verdict, line)

    def _edit(self, path: str, is_new: bool) -> None:
        self._effects.edit(path, is_new)
        self._is_stashed = False  # it works on from here

    def _judge(self, command: str, result: Result, line: int) -> Verdict | None:
        """Take in a command's result. There is a verdict only if it ran to its end."""
        if result.outcome not in ("ok", "failed", "timeout"):
            return None
        exit_failed = result.outcome != "ok"
        verdict = verdict_on(
            command, result.text, exit_failed=exit_failed, is_stashed=self._is_stashed
        )
        if result.outcome == "timeout":
            verdict = verdict._replace(status="failed")
        stashing = stashing_in(command, is_stashed=self._is_stashed)
        self._is_stashed = stashing.ends_stashed
        if stashing.restores_older_edits:
            self._effects.restore_edits()
        self._effects.ran(command, verdict, line, began=self._active_before)
        if verdict.status in ("ok", "passed"):
            self._trail.note_pass(command, ran_tests=verdict.ran_tests)
        return verdict

    def _mark(self, mark: Mark, line: int) -> None:
        match mark.kind:
            case "gap":
                self._chain.add_gap()
            case "skimmed":  # whatever failed back then may have passed unseen
                self._chain = Chain(ChainState(is_partial=True))
                self._session.failures = []
                self._session.todos_age = None
                self._trail.drop(lambda _: True)
                self._trail.add("gap", line)
            case "exit":
                self._session.process = "exited"
            case "turn-end":
                self._session.ending = "finished"
            case "stopped" | "cut-off" as ending:
                self._session.ending = ending

    def _note(self, note: Note, line: int) -> None:
        session = self._session
        text = bounded(note.text)
        match note.kind:
            case "pull-request":
                self._effects.publish(text)
            case "report" | "scheduled" if not (session.request or session.calls):
                session.assignment = condensed(self.clean(text), _LONGEST_ASSIGNMENT)
                session.is_scheduled = note.kind == "scheduled"
                session.ending = "unfinished"
            case "scheduled":
                if not self._interlude:
                    question = self._question(self._trail.entries())
                    self._interlude = Interlude(session.ending, question)
                self._trail.add(note.kind, line, text)
                session.ending = "unfinished"
            case "summary" | "report":
                self._trail.add(note.kind, line, text)
            case "proposal":
                session.proposal = both_ends(self.clean(text), _LONGEST_PLAN)
            case "plan":
                plan = both_ends(self.clean(text), _LONGEST_PLAN) or session.proposal
                self._plans = [*self._plans[-1:], ApprovedPlan(line, plan)]
                session.proposal = ""
                last = session.said[-1] if session.said else Said()
                if plan and last.channel == "prompt" and last.line == line:
                    session.said[-1] = last._replace(brings_plan=True)
                elif plan:
                    self._trail.add("plan", line)

    def _hear_refusal(self, result: Result, entry: Entry) -> None:
        pending = self._tracker.calls.get(result.id)
        subject = one_line(self.clean(pending.call.subject), 300) if pending else ""
        self._hear(Said(result.text, "refusal", subject, entry.line, _time_of(entry)))

    def _hear(self, said: Said) -> None:
        session = self._session
        if said.channel == "prompt":
            session.ending = "unfinished"
            self._interlude = None
            self._is_stashed = False
            if not words.says_nothing_new(said.text):
                session.published = [each._replace(is_earlier=True) for each in session.published]
        self._said.hear(said)

    def _link(self, link: events.Link, line: int) -> None:
        if link.is_root:
            self._drop_rewound()
            self._chain = Chain()
        self._chain.add(link, line)

    def _rewind(self, turns: int, line: int) -> None:
        taken_back = self._prompt_lines()[-turns:] if turns else []
        self._drop(range(min(taken_back, default=line), line))
        self._session.ending = "finished"

    def _drop_rewound(self) -> Walk:
        """Drop each turn whose prompt the last turn does not descend from: it was taken back."""
        walk = self._chain.walk()
        if not walk.lines:
            return walk
        root = min(walk.lines)
        first_rewound = 0
        for line in self._prompt_lines():
            if line in walk.lines and first_rewound:
                self._drop(range(first_rewound, line))
                first_rewound = 0
            elif line > root and line not in walk.lines:
                first_rewound = first_rewound or line
        return walk

    def _prompt_lines(self) -> list[int]:
        return [said.line for said in self._session.said if said.channel == "prompt"]

    def _drop(self, lines: range) -> None:
        """Forget what was said and planned there. What that edited and published stays."""
        session = self._session
        session.said[:] = [said for said in session.said if said.line not in lines]
        self._trail.rewind(lines)
        session.failures = [failure for failure in session.failures if failure.line not in lines]
        self._plans = [plan for plan in self._plans if plan.line not in lines]
        if self._todos_line in lines:
            session.todos = {}


def _time_of(entry: Entry) -> datetime | None:
    """When a row was written; None if its time is damaged."""
    time = instant(entry.time)
    return time if time and 0 < time.timestamp() < _LAST_SECOND else None
