"""One session of any client, reduced to what its successor needs."""

from dataclasses import dataclass, field
from typing import Literal

from handoff_tools.agents.events import Call, Edit, Event, Mark, Message, Result, Start, Todos

Ending = Literal["finished", "unfinished", "stopped", "cut-off", "api-error"]

# Far more is kept than is ever shown, so that a secret is whole when it is looked for.
_KEPT = 30_000
_MOST_EDITS = 200
_MOST_FAILURES = 50


@dataclass
class Session:
    """Feed it a transcript's events in order. Its size does not grow with the transcript."""

    client: str
    id: str = ""
    began: str = ""
    active: str = ""
    ending: Ending = "finished"
    error: str = ""
    first_request: str = ""
    last_request: str = ""
    reply: str = ""
    edits: dict[str, bool] = field(default_factory=dict)  # whether each file is new
    failures: dict[str, str] = field(default_factory=dict)  # output, by command; the latest last
    in_flight: dict[str, str] = field(default_factory=dict)  # what was being run, by call id
    todos: list[tuple[str, str]] = field(default_factory=list)
    _commands: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def has_activity(self) -> bool:
        """Whether anyone said or did anything."""
        return bool(self.first_request or self.reply or self.in_flight or self.edits)

    def see(self, event: Event, time: str) -> None:
        """Take in one event."""
        if time and isinstance(event, Message | Call | Result):
            self.began, self.active = self.began or time, time
        match event:
            case Start():
                self.id = self.id or event.id
            case Message():
                self._message(event)
            case Call():
                self.ending = "unfinished"
                self.in_flight[event.id] = event.command[:_KEPT] or f"{event.tool} (a tool)"
                if event.command:
                    self._commands[event.id] = self.in_flight[event.id]
            case Result():
                self._result(event)
            case Edit(path, is_new) if path in self.edits or len(self.edits) < _MOST_EDITS:
                self.edits.setdefault(path, is_new)
            case Todos(items):
                self.todos = items
            case Mark("turn-end" | "gap" as kind):
                self._forget_calls()
                self.ending = "finished" if kind == "turn-end" else self.ending
            case Mark("stopped" | "cut-off" as kind):
                self.ending = kind

    def _message(self, message: Message) -> None:
        text = message.text[:_KEPT]
        if message.author == "user":
            self.first_request, self.last_request = self.first_request or text, text
            self.ending = "unfinished"
            self._forget_calls()
        elif message.author == "model":
            self.reply = text
        else:
            self.ending, self.error = "api-error", text

    def _forget_calls(self) -> None:
        self.in_flight.clear()
        self._commands.clear()

    def _result(self, result: Result) -> None:
        command = result.command[:_KEPT] or self._commands.pop(result.id, "")
        if result.outcome in ("lost", "cancelled", "running"):
            return
        self.in_flight.pop(result.id, None)
        if command and result.outcome != "returned":
            self.in_flight = {id: ran for id, ran in self.in_flight.items() if ran != command}
            self.failures.pop(command, None)
            if result.outcome != "ok":
                self.failures[command] = result.text[-_KEPT:]
            if len(self.failures) > _MOST_FAILURES:
                del self.failures[next(iter(self.failures))]
