"""What we take from a transcript: little, capped and redacted, and so safe to store."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from handoff_tools.agents.session import Ending, Session
from handoff_tools.notes.briefing import without_briefings
from handoff_tools.notes.stamp import digest
from handoff_tools.notes.text import clip, code, one_line, printable, unix_lines
from handoff_tools.notes.thinking import without_thinking
from handoff_tools.recovery.findings import Finding

IN_FLIGHT = "In flight, outcome unknown (check before repeating)"
_MOST_TODOS = 30


@dataclass
class Recap:
    """One session. Every field is a plain JSON value."""

    client: str
    id: str
    began: str
    active: str
    ending: Ending
    error: str
    first_request: str
    last_request: str
    reply: str
    failed: str
    in_flight: list[str]
    edits: dict[str, bool]
    todos: dict[str, str]  # the status of each
    findings: list[str]
    leaked_tags: bool

    @property
    def digest(self) -> str:
        """A fingerprint of what a handoff would say about the session."""
        return digest(repr([self.id, self.lines(), self.ending, self.edits]))

    def lines(self) -> list[str]:
        """The session as list items, most urgent first."""
        last_request = "" if self.last_request == self.first_request else self.last_request
        todos = (f"[{status.replace('_', ' ')}] {text}" for text, status in self.todos.items())
        labelled = [
            *((IN_FLIGHT, command) for command in self.in_flight),
            ("Last request", last_request),
            ("First request" if last_request else "Request", self.first_request),
            ("Last failed command", self.failed),
            ("API error", self.error),
            ("Last reply", self.reply),
            ("Todo list", "; ".join(todos)),
        ]
        return [f"{label}: {text}" for label, text in labelled if text]


def recap_of(
    session: Session, findings: list[Finding], root: str, redact: Callable[[str], str]
) -> Recap:
    """Reduce a session. Text is redacted before it is cut, so that no half secret is left."""
    places = [(f"{root}/", ""), (root, "."), (os.path.expanduser("~"), "~")]

    def clean(text: str) -> str:
        text = redact(printable(unix_lines(without_briefings(text))))
        for path, short in places:
            if len(path) > 2:
                text = re.sub(rf"(?<![\w/]){re.escape(path)}(?:(?<=/)|(?![\w-]))", short, text)
        return text.strip()

    def command(text: str) -> str:
        return code(one_line(clean(text), 300))

    failed = ""
    for ran, output in list(session.failures.items())[-1:]:
        ending = clean(output)[-450:].strip()
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", ending))])
        failed = command(ran) + (f"\n{fence}\n{ending}\n{fence}" if ending else "")
    edits = {os.path.normpath(os.path.join(root, path)): new for path, new in session.edits.items()}
    todos = [todo for todo in session.todos if todo[1] not in ("deleted", "cancelled")]
    findings = [finding for finding in findings if finding.matters]
    return Recap(
        client=session.client,
        id=one_line(clean(session.id), 100),
        began=session.began,
        active=session.active,
        ending=session.ending,
        error=one_line(clean(session.error), 300) if session.ending == "api-error" else "",
        first_request=clip(clean(session.first_request), 1500),
        last_request=clip(clean(session.last_request), 1500),
        reply=clip(clean(without_thinking(session.reply)), 1500),
        failed=failed,
        in_flight=list(dict.fromkeys(map(command, list(session.in_flight.values())[-3:]))),
        edits={clean(path): new for path, new in edits.items() if path.startswith(f"{root}/")},
        todos={
            one_line(clean(without_thinking(text)), 200): one_line(clean(status), 20)
            for text, status in todos[-_MOST_TODOS:]
        },
        findings=[f"{f.kind} at line {f.line}: {f.meaning} {f.next_step}" for f in findings[:3]],
        leaked_tags=without_thinking(session.reply) != session.reply,
    )


def how_it_ended(ending: Ending, is_gone: bool) -> str:
    """Completes "The session ...". Only a process known to be gone is called dead."""
    unfinished = "died in mid-turn" if is_gone else "is in mid-turn: running or killed"
    return {
        "finished": "finished its last turn",
        "unfinished": unfinished,
        "stopped": "was stopped by the user in mid-turn",
        "cut-off": "had its last reply cut off at the token limit",
        "api-error": "ended on an API error",
    }[ending]
