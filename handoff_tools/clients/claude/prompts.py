"""The user's own words in a Claude Code transcript, apart from all else that its user rows hold."""

import re
from collections.abc import Iterator

from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import (
    Channel,
    Event,
    Mark,
    Message,
    Nested,
    Note,
    Outcome,
    Result,
)
from handoff_tools.system.files import Json

_ADDED = (
    r"(?s)<(system-reminder|ide_\w+|local-command-\w+|bash-\w+|task-notification|teammate-message"
    r"|[\w-]+-hook)\b[^>]{0,300}>.*?(?:</\1>|\Z)"
)
_NOT_TYPED = (
    *("Caveat: The messages", "Operation stopped by hook", "Stop hook feedback", '{"task_id"'),
    *(
        "Base directory for this skill",
        "[Image: source:",
        "Read the output file to",
        "Full transcript av",
    ),
)
_PLAN = "Implement the following plan:"


def in_row(row: Json, blocks: list[str], is_beside_result: bool, memory: Json) -> Iterator[Event]:
    """What a user row says, besides any results."""
    whole = "\n".join(blocks)
    text = "\n".join(filter(None, map(_typed, blocks)))
    yield from _notification(whole, memory)
    if row.get("isCompactSummary") or text.startswith("This session is being continued from"):
        yield Note("summary", text)
    elif "<local-command-std" in whole:  # the client answered it, not the model
        memory.pop("command", None)
    elif row.get("isMeta"):
        yield from answered_command(memory) if text else ()
    elif text.startswith("[Request interrupted by user"):
        yield Mark("stopped")
        yield from _words(text.partition("]")[2].strip(), "prompt")
    elif text.startswith("<command-"):
        yield from _command(text, memory)
    elif text.startswith(_PLAN):
        plan = text.removeprefix(_PLAN).partition("If you need specific details from before")[0]
        yield Message("user", "Implement the following plan: […]")
        yield Note("plan", text_of(row.get("planContent")) or plan)
    elif _is_human(row):
        memory.pop("command", None)
        yield from _words(text, "mid-turn" if is_beside_result else "prompt")


def queued(row: Json, memory: Json) -> Iterator[Event]:
    """Words typed while the agent works. Older versions record them nowhere else."""
    text = _typed(content := text_of(row.get("content")))
    if row["operation"] == "enqueue":
        yield from _notification(content, memory)
    if row["operation"] in ("enqueue", "popAll") and not re.match(r"/[\w:-]+(?:\s|$)|!", text):
        yield from _words(text, "mid-turn" if row["operation"] == "enqueue" else "withdrawn")


def attached(attachment: Json, memory: Json) -> Iterator[Event]:
    """Queued words again, as the model got them."""
    if attachment.get("type") == "queued_command":
        yield from _notification(text := text_of(attachment["prompt"]), memory)
        if attachment.get("commandMode", "prompt") == "prompt" and _is_human(attachment):
            yield from _words(_typed(text), "mid-turn")


def refusal_words(row: Json, text: str) -> str:
    """What the user gave as the reason for refusing a call."""
    words = text_of(row.get("userFeedback")) or text.partition("the user said:")[2]
    words = _typed(words).partition("\n\nNote: The user's next message")[0]
    return "" if words.startswith("The user wants to clarify") else words


def answers(details: Json, text: str) -> Iterator[Event]:
    """The user's answers to `AskUserQuestion`."""
    given = details.get("answers") or dict(re.findall(r'"([^"]{1,999})"="([^"]{1,9999})"', text))
    for question, answer in given.items():
        yield Message("user", text_of(answer), "answer", question)


def answered_command(memory: Json) -> Iterator[Event]:
    """A slash command is a request only once it has gone to the model."""
    return _words(memory.pop("command", ""), "prompt")


def _command(text: str, memory: Json) -> Iterator[Event]:
    name = text.partition("<command-name>")[2].partition("<")[0].strip()
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    if name in ("/exit", "/quit"):
        yield Mark("exit")
    elif name == "/goal":
        yield from _words(arguments, "goal")
    else:
        memory["command"] = f"{name} {arguments}".strip()


def _notification(text: str, memory: Json) -> Iterator[Event]:
    """The end of a background command or subagent."""
    if text.lstrip().startswith("<task-notification"):
        tags = dict(re.findall(r"<(task-id|tool-use-id|status|summary)>([^<]*)", text))
        id = tags.get("tool-use-id") or memory.get("background", {}).get(tags.get("task-id"), "")
        outcomes: dict[str, Outcome] = {"completed": "ok", "failed": "failed"}
        outcome = outcomes.get(tags.get("status", ""), "skipped")
        yield Nested("", Result(id, outcome, tags.get("summary", "")))


def _is_human(record: Json) -> bool:
    return bool((record.get("origin") or {}).get("kind", "human") == "human")


def _words(text: str, channel: Channel) -> Iterator[Event]:
    if text:
        yield Message("user", text, channel)


def _typed(text: str) -> str:
    text = (re.sub(_ADDED, "", text) if "<" in text else text).strip()
    return "" if text.startswith(_NOT_TYPED) else text
