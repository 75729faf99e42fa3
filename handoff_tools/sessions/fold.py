"""Folds the events of a transcript into a `Session`."""

import os
from collections.abc import Iterable
from dataclasses import replace

from handoff_tools.project.privacy import without_private
from handoff_tools.project.project import Project
from handoff_tools.project.text import clip, one_line, without_briefings
from handoff_tools.project.thinking import without_thinking
from handoff_tools.sessions.calls import Fault, Tracker
from handoff_tools.sessions.chain import Chain
from handoff_tools.sessions.detectors import Detectors
from handoff_tools.sessions.events import (
    Call,
    Edit,
    Entry,
    Event,
    Link,
    Mark,
    Message,
    Result,
    Start,
    Todos,
)
from handoff_tools.sessions.session import Failure, OpenCall, Session

# Far more is kept than is ever shown, so that a secret is whole when it is looked for.
_KEPT = 30_000
_MOST_EDITS = 200
_MOST_TODOS = 30
_MOST_FAILURES = 50


def fold(client: str, entries: Iterable[Entry], project: Project) -> Session:
    """The session that these entries make."""
    folded = _Fold(client)
    for entry in entries:
        for event in entry.events:
            folded.see(event, entry)
    return _scrubbed(folded.result(), project)


class _Fold:
    def __init__(self, client: str) -> None:
        self.session = Session(client)
        self.tracker, self.detectors, self.chain = Tracker(), Detectors(), Chain()
        self.open: dict[str, OpenCall] = {}  # by id
        self.commands: dict[str, str] = {}  # of the calls that did not go well, by id
        self.failures: dict[str, str] = {}  # output, by command

    def see(self, event: Event, entry: Entry) -> None:
        session = self.session
        self.tracker.see(event, entry.line)
        self.detectors.see(event, entry.line)
        if isinstance(event, Message | Call | Result):
            session.last_event = entry.line, entry.end
            session.began, session.active = (
                session.began or entry.time,
                entry.time or session.active,
            )
        match event:
            case Link():
                self.chain.add(event, entry.line)
            case Call(id, tool, command=command):
                session.ending = "unfinished"
                self.open[id] = OpenCall(tool, command[:_KEPT], entry.line)
            case Result():
                self._result(event)
            case Message():
                self._message(event)
            case Start():
                session.id = session.id or event.id
            case Edit(path, is_new) if len(session.edits) < _MOST_EDITS:
                session.edits.setdefault(path, is_new)
            case Todos(items):
                session.todos = dict(items)
            case Mark("turn-end"):
                self._close_calls()
                session.ending = "finished"
            case Mark("gap"):
                self._close_calls()
                self.chain.add_gap()
            case Mark("stopped" | "cut-off" as kind):
                session.ending = kind

    def result(self) -> Session:
        walk = self.chain.walk()
        calls = [
            fault._replace(subject=self.commands.get(fault.subject, ""))
            for fault in self.tracker.faults
            # A call on an abandoned branch is no part of the history.
            if not self.chain or fault.kind not in ("lost", "orphan") or fault.line in walk.lines
        ]
        breaks = [Fault("broken-chain", line) for line, _ in walk.breaks]
        return replace(
            self.session,
            in_flight=list(self.open.values()),
            failures=[Failure(*each) for each in self.failures.items()],
            faults=calls + breaks + self.detectors.damage + self.detectors.refusals,
        )

    def _message(self, message: Message) -> None:
        session, text = self.session, message.text[:_KEPT]
        if message.author == "user":
            session.first_request, session.last_request = session.first_request or text, text
            session.ending = "unfinished"
            self._close_calls()
        elif message.author == "model":
            session.reply = text
        else:
            session.ending, session.error = "api-error", text

    def _close_calls(self) -> None:
        self.commands |= {id: call.command for id, call in self.open.items()}
        self.open.clear()

    def _result(self, result: Result) -> None:
        call = None if result.command else self.open.pop(result.id, None)
        command = call.command if call else result.command[:_KEPT]
        if call and result.outcome in ("running", "cancelled"):
            self.open[result.id] = call._replace(is_running=True)
        if any(fault.subject == result.id for fault in self.tracker.faults[-2:]):
            self.commands[result.id] = command
        if command and result.outcome in ("ok", "failed", "timeout"):
            for id, other in list(self.open.items()):
                if other.is_running and other.command == command:
                    del self.open[id]
            self.failures.pop(command, None)
            if result.outcome != "ok":
                self.failures[command] = without_private(result.text)[-_KEPT:]
            if len(self.failures) > _MOST_FAILURES:
                del self.failures[next(iter(self.failures))]


def _scrubbed(session: Session, project: Project) -> Session:
    """Text is redacted before it is cut, so that no half secret is left."""

    def clean(text: str) -> str:
        return project.scrub(without_briefings(text))

    def short(text: str, limit: int = 300) -> str:
        return one_line(clean(text), limit)

    roots = tuple(f"{root}/" for root in (project.root, *project.former_roots))
    edits = {os.path.normpath(project.root / path): new for path, new in session.edits.items()}
    todos = [todo for todo in session.todos.items() if todo[1] not in ("deleted", "cancelled")]
    return replace(
        session,
        id=one_line(project.redact(session.id), 100),
        error=short(session.error) if session.ending == "api-error" else "",
        first_request=clip(clean(session.first_request), 1500),
        last_request=clip(clean(session.last_request), 1500),
        reply=clip(clean(without_thinking(session.reply)), 1500),
        in_flight=[
            call._replace(tool=short(call.tool), command=short(call.command))
            for call in session.in_flight[-20:]
        ],
        failures=[
            Failure(short(ran), clean(out)[-450:].strip()) for ran, out in session.failures[-1:]
        ],
        edits={clean(p): new for p, new in edits.items() if p.startswith(roots)},
        todos={
            short(without_thinking(text), 200): short(status, 20)
            for text, status in todos[-_MOST_TODOS:]
        },
        faults=[f._replace(tool=short(f.tool), subject=short(f.subject)) for f in session.faults],
    )
