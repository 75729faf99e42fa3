"""The user's own words in a Claude Code transcript, apart from all else that its user rows hold."""

import re
from collections.abc import Iterator

from handoff_tools.clients.base import background
from handoff_tools.clients.base.machine_text import typed_in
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
from handoff_tools.system.text import checksum

_PLAN = "Implement the following plan:"


def in_row(row: Json, blocks: list[str], is_beside_result: bool, memory: Json) -> Iterator[Event]:
    """What a user row says, besides any results."""
    whole = "\n".join(blocks)
    text = "\n".join(filter(None, map(typed_in, blocks)))
    yield from _notification(whole, memory)
    yield from _teammates(whole)
    if not _is_human(row):
        yield from _words(text, "withdrawn")  # in the queue, it could not be told from the user's
    if row.get("isCompactSummary") or text.startswith("This session is being continued from"):
        yield Note("summary", _summary_in(text))
    elif "<local-command-std" in whole:  # the client answered it, not the model
        memory.pop("command", None)
    elif row.get("turnOrigin") == "scheduled" or "scheduledTaskId" in row:
        yield Note("scheduled", text)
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
    text = typed_in(content := text_of(row.get("content")))
    if row["operation"] == "enqueue":
        yield from _notification(content, memory)
    is_command = re.match(r"/[\w:-]+(?:\s|$)|!", text)
    is_scheduled = checksum(text) in memory.get("scheduled", [])
    if row["operation"] in ("enqueue", "popAll") and not (is_command or is_scheduled):
        yield from _words(text, "mid-turn" if row["operation"] == "enqueue" else "withdrawn")


def note_scheduled(prompt: str, memory: Json) -> None:
    """Note a prompt that the agent has scheduled. It will be queued just as the user's are."""
    memory["scheduled"] = [*memory.get("scheduled", []), checksum(typed_in(prompt))][-50:]


def attached(attachment: Json, memory: Json) -> Iterator[Event]:
    """Queued words again, as the model got them."""
    if attachment.get("type") == "queued_command":
        yield from _notification(text := text_of(attachment["prompt"]), memory)
        if attachment.get("commandMode", "prompt") == "prompt":
            is_users = _is_human(attachment) and not attachment.get("isMeta")
            yield from _words(typed_in(text), "mid-turn" if is_users else "withdrawn")


def refusal_words(row: Json, text: str) -> str:
    """What the user gave as the reason for refusing a call."""
    words = text_of(row.get("userFeedback")) or text.partition("the user said:")[2]
    words = typed_in(words).partition("\n\nNote: The user's next message")[0]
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
    elif text.startswith("<command-message>"):  # the client's own commands put their name first
        memory.pop("command", None)
        yield from _words(f"{name} {arguments}".strip(), "prompt")
    else:
        memory["command"] = f"{name} {arguments}".strip()


def _notification(text: str, memory: Json) -> Iterator[Event]:
    """The end of a background command or subagent."""
    if text.lstrip().startswith("<task-notification"):
        tags = dict(re.findall(r"<(task-id|tool-use-id|status|summary)>([^<]*)", text))
        outcomes: dict[str, Outcome] = {"completed": "ok", "failed": "failed"}
        outcome = outcomes.get(tags.get("status", ""), "skipped")
        report = text.partition("<result>")[2].rpartition("</result>")[0] or tags.get("summary", "")
        yield from background.news_of(memory, tags.get("task-id", ""), outcome, report)
        if "tool-use-id" in tags:
            yield Nested("", Result(tags["tool-use-id"], outcome, report))


def _teammates(text: str) -> Iterator[Event]:
    """Messages from the other agents of a team, but for the JSON by which the client runs it."""
    if text.lstrip().startswith("<teammate-message"):
        for words in re.findall(r"(?s)<teammate-message[^>]*>\s*(.*?)</teammate-message>", text):
            if not words.startswith('{"type"') or '"task_assignment"' in words[:40]:
                yield Note("report", words)


def _summary_in(text: str) -> str:
    """A summary without the client's frame, and the model's notes towards it."""
    text = re.split(r"\n(?:If you need specific details|Please continue the conv)", text)[0]
    text = re.sub(r"\AThis session is being continued from.*\s*", "", text)
    return re.split(r"(?m)^(?:Summary:|<summary>)\s*", text, maxsplit=1)[-1]


def _is_human(record: Json) -> bool:
    origin = (record.get("origin") or {}).get("kind", "human")
    return bool(origin == "human" and record.get("promptSource") != "system")


def _words(text: str, channel: Channel) -> Iterator[Event]:
    if text:
        yield Message("user", text, channel)
