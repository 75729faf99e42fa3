"""Folds the events of a transcript into a `Session`. A fold can be stored, and taken up again."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from handoff_tools.privacy.private_tags import without_private
from handoff_tools.privacy.redactor import Redactor
from handoff_tools.privacy.thinking import without_thinking
from handoff_tools.sessions import events, words
from handoff_tools.sessions.chain import Chain, ChainState, Walk
from handoff_tools.sessions.detectors import Detectors
from handoff_tools.sessions.effects import Effects
from handoff_tools.sessions.events import (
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
from handoff_tools.sessions.open_calls import LONGEST_COMMAND, OpenCall
from handoff_tools.sessions.our_words import without_briefings
from handoff_tools.sessions.session import Said, Session
from handoff_tools.sessions.tracker import Tracker, TrackerState
from handoff_tools.system.dates import instant
from handoff_tools.system.text import both_ends, clip, one_line
from handoff_tools.system.typed_json import with_texts

# Text is redacted before it is cut to its real length, so that no half secret is left.
_LONGEST_RAW = 60_000
_LONGEST_SAID = 3_000
_LONGEST_PLAN = 14_000
_MOST_SAID = 100
_MOST_TODOS = 40
_MOST_IN_FLIGHT = 30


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
    calls: int = 0
    todos_line: int = 0

    @classmethod
    def at_start(cls, client: str) -> "FoldState":
        """The state before a transcript's first row."""
        return cls(Session(client), TrackerState(), Detectors(), ChainState(), [])


class Fold:
    """Feed it entries in order. Its size does not grow with the transcript."""

    def __init__(self, state: FoldState, redactor: Redactor) -> None:
        self._redactor = redactor
        self.clean = cache(self._clean)
        self._session = state.session
        self._raw_reply = state.session.reply  # most replies are replaced before they are needed
        self._tracker = Tracker(state.tracker)
        self._detectors = state.detectors
        self._detectors.read_on()
        self._chain = Chain(state.chain)
        self._effects = Effects(self._session, state.calls, self.clean)
        self._plans = state.plans
        self._todos_line = state.todos_line

    def see(self, entry: Entry) -> None:
        """Take in the events of one row."""
        for event in entry.events:
            if isinstance(event, events.Link):
                self._link(event, entry.line)
                continue
            if isinstance(event, Message | Call | Result | CommandReport | Nested | Note):
                self._note_activity(entry)
            self._event(event, entry)  # first, since the tracker closes the call that it is about
            self._tracker.see(event, entry.line)
            self._detectors.see(event, entry.line)

    def result(self) -> Session:
        """The session so far."""
        walk = self._drop_rewound()
        session = self._session
        reply = self._reply()
        return replace(
            session,
            reply=reply,
            error=session.error if session.ending == "api-error" else "",
            question=clip(self._question(reply), 1500),
            plan=self._plans[-1].text if self._plans else "",
            in_flight=self._in_flight(),
            failures=self._effects.open_failures(),
            faults=self._faults(walk),
        )

    def state(self) -> FoldState:
        """What a later fold starts from."""
        return FoldState(
            replace(self._session, reply=self._reply()),
            with_texts(self._tracker.state, self.clean),
            self._detectors,
            self._chain.state(),
            self._plans,
            self._effects.calls,
            self._todos_line,
        )

    def _clean(self, text: str) -> str:
        return self._redactor.scrub(without_briefings(text)) if text else ""

    def _reply(self, longest: int = _LONGEST_SAID) -> str:
        return both_ends(self.clean(without_thinking(self._raw_reply)), longest)

    def _question(self, reply: str) -> str:
        """What awaits the user: the question of an open call, or the one that ends the reply."""
        asked = self.clean("\n".join(p.asks for p in self._tracker.calls.pending if p.asks))
        if asked or self._session.ending != "finished":
            return asked
        return words.question_in(reply)

    def _in_flight(self) -> list[OpenCall]:
        calls = [p.call for p in self._tracker.calls.pending[-_MOST_IN_FLIGHT:] if not p.asks]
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
        if time := instant(entry.time):
            session.began = session.began or time
            session.active = time

    def _event(self, event: Event, entry: Entry) -> None:
        session = self._session
        match event:
            case Call():
                session.ending = "unfinished"
                self._effects.calls += 1
            case Nested(_, Call()):
                self._effects.calls += 1
            case Result():
                if event.outcome == "refused":
                    self._hear_refusal(event, entry)
                self._result(event, entry.line)
            case Nested(_, Result() as result):
                self._result(result, entry.line)
            case CommandReport(command=command):
                self._effects.ran(command[:LONGEST_COMMAND], event, entry.line)
            case Message("model", text):
                self._raw_reply = text[:_LONGEST_RAW]
                session.ending = "unfinished"
            case Message("user", text, channel, about):
                self._hear(Said(text, channel, about, entry.line, instant(entry.time)))
            case Message("api-error", text):
                session.ending = "api-error"
                session.error = one_line(self.clean(text[:_LONGEST_RAW]), 300)
            case events.Edit(path, is_new):
                self._effects.edit(path, is_new)
            case events.Todos(items):
                kept = [(text, how) for text, how in items if how not in ("deleted", "cancelled")]
                session.todos = {self._short(t): self._short(how) for t, how in kept[-_MOST_TODOS:]}
                self._todos_line = entry.line
            case Note():
                self._note(event, entry.line)
            case events.Rewind(turns):
                self._rewind(turns, entry.line)
            case events.Start() if not session.id:
                session.id = one_line(self._redactor.redact(event.id), 100)
                session.parent = one_line(self._redactor.redact(event.parent), 100)
                session.is_headless = event.is_headless
            case Mark():
                self._mark(event)

    def _short(self, text: str) -> str:
        return one_line(self.clean(without_thinking(text[:_LONGEST_RAW])), 200)

    def _result(self, result: Result, line: int) -> None:
        if pending := self._tracker.calls.get(result.id):
            self._effects.result(pending, result, line)

    def _mark(self, mark: Mark) -> None:
        match mark.kind:
            case "gap":
                self._chain.add_gap()
            case "skimmed":  # whatever failed back then may have passed unseen
                self._chain = Chain(ChainState(is_partial=True))
                self._session.failures = []
            case "exit":
                self._session.process = "exited"
            case "turn-end":
                self._session.ending = "finished"
            case "stopped" | "cut-off" as ending:
                self._session.ending = ending

    def _note(self, note: Note, line: int) -> None:
        session = self._session
        text = without_private(note.text)[:_LONGEST_RAW]
        match note.kind:
            case "pull-request":
                self._effects.publish(text)
            case "summary":
                session.pending = both_ends(self.clean(words.pending_in(text)), _LONGEST_SAID)
            case "proposal":
                session.proposal = both_ends(self.clean(text), _LONGEST_PLAN)
            case "plan":
                plan = both_ends(self.clean(text), _LONGEST_PLAN) or session.proposal
                self._plans = [*self._plans[-1:], ApprovedPlan(line, plan)]
                session.proposal = ""
                last = session.said[-1] if session.said else Said()
                if plan and last.channel == "prompt" and last.line == line:
                    session.said[-1] = last._replace(brings_plan=True)

    def _hear_refusal(self, result: Result, entry: Entry) -> None:
        pending = self._tracker.calls.get(result.id)
        subject = one_line(self.clean(pending.call.subject), 300) if pending else ""
        self._hear(Said(result.text, "refusal", subject, entry.line, instant(entry.time)))

    def _hear(self, raw: Said) -> None:
        """Take in words of the user's."""
        history = self._session.said
        text = self.clean(both_ends(without_private(raw.text), _LONGEST_RAW))
        about = clip(self.clean(raw.about), 400)
        said = raw._replace(text=both_ends(text, _LONGEST_SAID), about=about)
        if said.channel in ("prompt", "withdrawn"):
            # Queued words come again, alone or joined to others, once they are sent or taken back.
            while history and history[-1].channel == "mid-turn" and history[-1].text in said.text:
                history.pop()
        if said.channel == "prompt":
            said = self._begin_turn(said)
        if _is_worth_keeping(said, history):
            history.append(said)
        if len(history) > _MOST_SAID:
            older = history[1 : _MOST_SAID // 2]
            history.remove(min(older, key=lambda old: words.sounds_like_a_rule(old.text)))

    def _begin_turn(self, prompt: Said) -> Said:
        """Returns the prompt, with the reply that it answers if it is too short to stand alone."""
        session = self._session
        if session.ending == "finished" and words.is_short(prompt.text):
            prompt = prompt._replace(about=self._reply(1500))
        if not words.says_nothing_new(prompt.text):
            session.published = [each._replace(is_earlier=True) for each in session.published]
        session.ending = "unfinished"
        self._raw_reply = ""
        return prompt

    def _link(self, link: events.Link, line: int) -> None:
        if link.is_root:
            self._drop_rewound()
            self._chain = Chain()
        self._chain.add(link, line)

    def _rewind(self, turns: int, line: int) -> None:
        taken_back = self._prompt_lines()[-turns:] if turns else []
        self._drop(range(min(taken_back, default=line), line))
        self._session.ending = "finished"
        self._raw_reply = ""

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
        kept = (said for said in session.said if said.line not in lines)
        session.said = [s._replace(about="") if s.line == lines.stop else s for s in kept]
        session.failures = [failure for failure in session.failures if failure.line not in lines]
        self._plans = [plan for plan in self._plans if plan.line not in lines]
        if self._todos_line in lines:
            session.todos = {}


def _is_worth_keeping(said: Said, history: list[Said]) -> bool:
    if said.channel == "withdrawn" or not (said.text or said.channel == "refusal"):
        return False
    return said.channel == "prompt" or not any(_repeats(said, old) for old in history[-5:])


def _repeats(said: Said, old: Said) -> bool:
    """Whether a client has recorded the same words twice, as it does for each call refused."""
    if said.text != old.text:
        return False
    return said.about == old.about or (bool(said.text) and old.channel == "refusal")
