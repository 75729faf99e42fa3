"""Folds the events of a transcript into a `Session`. A fold can be stored, and taken up again."""

from dataclasses import replace
from functools import cache
from typing import Any

from handoff_tools.privacy.privacy import without_private
from handoff_tools.privacy.thinking import without_thinking
from handoff_tools.project.project import Project
from handoff_tools.sessions import events, words
from handoff_tools.sessions.calls import Fault, Tracker
from handoff_tools.sessions.chain import Chain, Walk
from handoff_tools.sessions.detectors import Detectors
from handoff_tools.sessions.effects import Work
from handoff_tools.sessions.events import Call, Entry, Event, Mark, Message, Note, Result
from handoff_tools.sessions.session import Said, Session
from handoff_tools.system.files import Json
from handoff_tools.system.text import both_ends, clip, one_line, without_briefings

# Text is redacted before it is cut to its real length, so that no half secret is left.
_KEPT = 60_000
_LONGEST_SAID, _LONGEST_PLAN = 3_000, 14_000
_MOST_SAID = 100
_MOST_TODOS = 40


class Fold:
    """Feed it entries in order. Its size does not grow with the transcript."""

    def __init__(self, client: str, project: Project, state: Json | None = None) -> None:
        state = state or {}
        self.clean = cache(lambda text: text and project.scrub(without_briefings(text)))
        self._project = project
        self._session = Session.from_json(state["session"]) if state else Session(client)
        self._tracker, self._detectors = (
            Tracker(state.get("tracker")),
            Detectors(state.get("detectors")),
        )
        self._chain = Chain(state.get("chain"))
        self._work_state: Json = state.get("work", {})
        self._work = Work(self._session, self._work_state, self.clean)
        self._subjects: dict[str, str] = state.get("subjects", {})  # of calls that went wrong
        self._plans: list[Any] = state.get("plans", [])  # each with its line, in case of a rewind

    def see(self, entry: Entry) -> None:
        """Take in the events of one record."""
        session = self._session
        for event in entry.events:
            if isinstance(event, events.Link):
                self._link(event, entry.line)
                continue
            known = self._tracker.faults[-1:]
            self._tracker.see(event, entry.line)
            if self._tracker.faults[-1:] != known:
                self._name_subjects()
            self._detectors.see(event, entry.line)
            if isinstance(event, Message | Call | Result | events.Aside | Note):
                session.last_event, session.process = (entry.line, entry.end), "unknown"
                session.began, session.active = (
                    session.began or entry.time,
                    entry.time or session.active,
                )
            self._event(event, entry)

    def result(self) -> Session:
        """The session so far."""
        session, walk = self._session, self._drop_rewound()
        session.reply = both_ends(self.clean(without_thinking(session.reply)), _LONGEST_SAID)
        is_live = not self._chain
        calls = [
            fault._replace(
                tool=self.clean(fault.tool)[:100], subject=self._subjects.get(fault.subject, "")
            )
            for fault in self._tracker.faults
            # A call on an abandoned branch is no part of the history.
            if fault.kind not in ("lost", "orphan") or fault.line in walk.lines or is_live
        ]
        breaks = [Fault("broken-chain", line) for line, _ in walk.breaks]
        asked = words.question_in(session.reply) if session.ending == "finished" else ""
        return replace(
            session,
            error=session.error if session.ending == "api-error" else "",
            question=clip(self._work.question or asked, 1500),
            plan=self._plans[-1][1] if self._plans else "",
            in_flight=self._work.open_calls(),
            failures=self._work.standing_failures(),
            faults=calls + breaks + self._detectors.faults,
        )

    def state(self) -> Json:
        """What a later fold starts from. Taken after `result`, it holds no raw text."""
        subjects = {fault.subject for fault in self._tracker.faults}
        return {
            "session": vars(self._session),
            "tracker": vars(self._tracker),
            "detectors": vars(self._detectors),
            "chain": self._chain.state(),
            "work": self._work_state,
            "subjects": {id: text for id, text in self._subjects.items() if id in subjects},
            "plans": self._plans,
        }

    def _event(self, event: Event, entry: Entry) -> None:
        session, work = self._session, self._work
        match event:
            case Call():
                session.ending = "unfinished"
                work.call(event, entry.line)
            case Result(id, outcome, text):
                if outcome == "refused":
                    self._hear(Said(text, "refusal", work.subject_of(id), entry.line, entry.time))
                work.result(event, entry.line)
            case Message("model", text):
                session.reply, session.ending = text[:_KEPT], "unfinished"
            case Message("user", text, channel, about):
                self._hear(Said(text, channel, about, entry.line, entry.time))
            case Message("api-error", text):
                session.ending, session.error = "api-error", one_line(self.clean(text[:_KEPT]), 300)
            case events.Aside(parent, Call() as call):
                work.call(call, entry.line, parent)
            case events.Aside(_, Result() as result):
                work.result(result, entry.line)
            case events.Edit(path, is_new):
                work.edit(path, is_new)
            case events.Todos(items):
                kept = [todo for todo in items if todo[1] not in ("deleted", "cancelled")]
                session.todos = {
                    self._short(t): self._short(status) for t, status in kept[-_MOST_TODOS:]
                }
                self._work_state["todos_line"] = entry.line
            case Note():
                self._note(event, entry.line)
            case events.Rewind(turns):
                prompts = [said.line for said in session.said if said.channel == "prompt"]
                self._drop(
                    range(
                        min(prompts[-turns:], default=entry.line) if turns else entry.line,
                        entry.line,
                    )
                )
                work.end_turn()
                session.ending, session.reply = "finished", ""
            case events.Start(id, _, _, is_headless, parent) if not session.id:
                session.id, session.parent = (
                    one_line(self._project.redact(x), 100) for x in (id, parent)
                )
                session.is_headless = is_headless
            case Mark():
                self._mark(event)

    def _short(self, text: str) -> str:
        return one_line(self.clean(without_thinking(text[:_KEPT])), 200)

    def _mark(self, mark: Mark) -> None:
        if mark.kind in ("turn-end", "gap", "skimmed"):
            self._work.end_turn()
        if mark.kind == "gap":
            self._chain.add_gap()
        elif mark.kind == "skimmed":  # whatever failed back then may have passed unseen
            self._chain, self._session.failures = Chain(), []
            self._chain.is_partial = True
        elif mark.kind == "exit":
            self._session.process = "exited"
        elif mark.kind == "turn-end":
            self._session.ending = "finished"
        elif mark.kind == "stopped" or mark.kind == "cut-off":
            self._session.ending = mark.kind

    def _note(self, note: Note, line: int) -> None:
        session, text = self._session, without_private(note.text)[:_KEPT]
        if note.kind == "pull-request":
            self._work.publish(text)
        elif note.kind == "summary":
            session.pending = both_ends(self.clean(words.pending_in(text)), _LONGEST_SAID)
        elif note.kind == "proposal":
            session.proposal = both_ends(self.clean(text), _LONGEST_PLAN)
        else:
            plan = both_ends(self.clean(text), _LONGEST_PLAN) or session.proposal
            self._plans, session.proposal = [*self._plans[-1:], (line, plan)], ""

    def _hear(self, said: Said) -> None:
        session, raw = self._session, without_private(said.text)
        text = both_ends(self.clean(both_ends(raw, _KEPT)), _LONGEST_SAID)
        said = said._replace(text=text, about=clip(self.clean(said.about), 400))
        if said.channel in ("prompt", "withdrawn"):
            # Queued words come again, alone or joined to others, once they are sent or taken back.
            while (
                session.said
                and session.said[-1].channel == "mid-turn"
                and session.said[-1].text in text
            ):
                session.said.pop()
        if said.channel == "prompt":
            if session.ending == "finished" and words.is_short(text):
                reply = self.clean(without_thinking(session.reply))
                said = said._replace(about=both_ends(reply, 1500))
            if not words.says_nothing_new(text):
                session.published = [each._replace(is_earlier=True) for each in session.published]
            session.ending, session.reply = "unfinished", ""
            self._work.end_turn()
        is_repeat = said.channel != "prompt" and any(
            old.text == text and (old.about == said.about or (text and old.channel == "refusal"))
            for old in session.said[-5:]
        )
        if said.channel != "withdrawn" and not is_repeat and (text or said.channel == "refusal"):
            session.said.append(said)
        if len(session.said) > _MOST_SAID:
            older = session.said[1 : _MOST_SAID // 2]
            session.said.remove(min(older, key=lambda old: words.sounds_like_a_rule(old.text)))

    def _name_subjects(self) -> None:
        waiting = {fault.subject for fault in self._tracker.faults[-40:]}
        for id in waiting.intersection(self._work.open_ids()):
            self._subjects[id] = self._work.subject_of(id)

    def _link(self, link: events.Link, line: int) -> None:
        if link.is_root:
            self._drop_rewound()
            self._chain = Chain()
        self._chain.add(link, line)

    def _drop_rewound(self) -> Walk:
        """A prompt that the last turn does not descend from was taken back, with its whole turn."""
        walk, start = self._chain.walk(), 0
        prompts = [said.line for said in self._session.said if said.channel == "prompt"]
        for line in (line for line in prompts if line > min(walk.lines, default=line)):
            if line in walk.lines and start:
                self._drop(range(start, line))
            start = 0 if line in walk.lines else start or line
        return walk

    def _drop(self, lines: range) -> None:
        """Edits and publications stay: a rewind takes back words, and not what they caused."""
        session = self._session
        kept = (said for said in session.said if said.line not in lines)
        session.said = [s._replace(about="") if s.line == lines.stop else s for s in kept]
        session.failures = [failure for failure in session.failures if failure.line not in lines]
        self._plans = [plan for plan in self._plans if plan[0] not in lines]
        if self._work_state.get("todos_line", 0) in lines:
            session.todos = {}
