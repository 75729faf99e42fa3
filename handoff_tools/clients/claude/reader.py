"""What each row of a Claude Code transcript means."""

import re
from collections.abc import Iterator
from typing import Any

from handoff_tools.clients.base import background
from handoff_tools.clients.base.limits import reset_in
from handoff_tools.clients.claude import prompts
from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, target_of, text_of
from handoff_tools.sessions.events import Call, Event, Mark, Message, Note, Outcome, Result
from handoff_tools.sessions.words import announces_a_step
from handoff_tools.system.files import Json
from handoff_tools.system.text import strings_in

EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_ASKING = ("AskUserQuestion", "ExitPlanMode")
_TASK_TOOLS = ("TaskCreate", "TaskUpdate", "TaskStop", "KillShell", "TaskOutput", "BashOutput")
_SCHEDULING = ("CronCreate", "ScheduleWakeup")
_RUNNING = ("Command running in", "Async agent launched", "Workflow launched in background")
_KINDS = frozenset(
    """user assistant system attachment progress summary queue-operation file-history-snapshot
    file-history last-prompt mode permission-mode custom-title ai-title agent-name api-request
    api-request-blob api-request-route api-request-shape atis-latch call-started cost-state
    tools-used""".split()
)
_LOST = ("[Tool result missing", "[Tool call interrupted")
# The notice starts a line, which may follow what the command had printed by then.
_MOVED = r"(?m)^Command (?:was manually backgrounded|.{0,80}was moved to the background)"
_NEVER_RAN = (
    "<tool_use_error>",
    "Permission to use",
    "Permission for this",
    "PreToolUse:",
    "Hook ",
)
_TOKEN_KEYS = (
    "input_tokens cache_creation_input_tokens cache_read_input_tokens output_tokens".split()
)


def call_of(id: Any, tool: Any, arguments: Any) -> Call:
    """A `tool_use` block as an event."""
    named = arguments if isinstance(arguments, dict) else {}
    target = target_of(arguments)
    command = text_of(named.get("command")) if tool in ("Bash", "PowerShell") else ""
    brief = text_of(named.get("prompt")) if tool in ("Agent", "Task") else ""
    if tool == "Workflow" and not target:
        target = _purpose_of(text_of(named.get("script")))
    asks = "May the proposed plan go ahead?" if tool == "ExitPlanMode" else ""
    if tool == "AskUserQuestion":
        asks = "\n".join(map(_question, named.get("questions") or []))
    edits = (target,) if tool in EDITORS and target else ()
    return Call(str(id or ""), str(tool), canonical(arguments), command, brief, target, edits, asks)


def _purpose_of(workflow: str) -> str:
    """The description with which a workflow's script begins, or else the script."""
    described = re.search(r"""description: *(["'`])(.+?)\1""", workflow[:2000])
    return described[2] if described else workflow[:2000]


def _question(asked: Json) -> str:
    choices = " / ".join(text_of(option.get("label")) for option in asked.get("options") or [])
    return f"{asked['question']} ({choices})" if choices else text_of(asked["question"])


def outcome_of(text: str, is_error: bool) -> Outcome:
    """How a call went, by the client's own wording."""
    if text.startswith(_LOST):
        return "lost"
    if not is_error:
        is_running = text.startswith(_RUNNING)
        was_moved = re.search(_MOVED, text[:200])
        return "running" if is_running or was_moved else "ok"
    if text.startswith("The user doesn't want to"):
        return "refused"
    if text.startswith(_NEVER_RAN):
        return "skipped"
    if "[Request interrupted by user" in text[:200]:
        return "cancelled"
    has_timed_out = re.search(r"(?m)^\W{0,9}(?:Error: )?Command timed out after", text)
    return "timeout" if has_timed_out else "failed"


def window_of(model: str, tokens: int) -> int:
    """The model's name is only a hint, as plans hold 4.6 to less. Usage proves a larger window."""
    is_small = re.search(r"haiku|claude-3|(?:sonnet|opus)-4(?:-[0-6]\b|-20|$)", model)
    return 200_000 if is_small and tokens <= 200_000 else 1_000_000


def read(row: Json, memory: Json) -> Iterator[Event]:
    """The events of one row."""
    kind = row["type"]
    if kind == "queue-operation":
        yield from prompts.queued(row, memory)
    elif kind == "pr-link":
        yield Note("pull-request", text_of(row["prUrl"]))
    elif kind not in _KINDS:
        is_renamed_turn = "message" in row and "uuid" in row
        yield Mark("misread" if is_renamed_turn else "unknown")
    is_turn = kind in ("user", "assistant")
    if "uuid" not in row and not is_turn:
        return
    is_sidechain = bool(row.get("isSidechain"))
    if "is_subagent" not in memory:
        memory |= {"is_subagent": is_sidechain, "arguments": {}, "tasks": {}}
        id = text_of(row.get("sessionId"))
        folder = text_of(row.get("cwd"))
        yield events.Start(id, folder, int(is_sidechain), row.get("entrypoint") == "sdk-cli")
    if is_sidechain != memory["is_subagent"]:
        return
    if is_turn and (branch := text_of(row.get("gitBranch"))) != memory.get("branch", ""):
        memory["branch"] = branch
        yield events.Place(branch=branch)
    data = row["data"] if kind == "progress" else {}
    # Accepting a plan can clear the context within one file.
    is_root = row.get("subtype") == "compact_boundary" or (
        not row.get("parentUuid")
        and ("planContent" in row or data.get("hookName") == "SessionStart:clear")
    )
    if "uuid" in row and "parentUuid" in row:
        is_turn = is_turn and not row.get("isMeta")
        yield events.Link(str(row["uuid"]), str(row["parentUuid"] or ""), is_turn, is_root)
    if is_root:
        yield Mark("compaction")
    if kind == "user":
        yield from _user(row, memory)
    elif kind == "assistant":
        yield from _assistant(row, memory)
    elif kind == "attachment":
        yield from prompts.attached(row["attachment"], memory)
    elif data.get("type") == "agent_progress":
        yield from _subagent(str(row["parentToolUseID"]), data["message"]["message"]["content"])
    elif row.get("subtype") in ("turn_duration", "stop_hook_summary") and memory.pop(
        "has_spoken", 0
    ):
        yield Mark("turn-end")


def _user(row: Json, memory: Json) -> Iterator[Event]:
    content = row["message"]["content"]
    blocks = content if isinstance(content, list) else [{"text": content}]
    results = [block for block in blocks if block.get("type") == "tool_result"]
    memory.pop("has_spoken", None)
    for block in results:
        yield from _result(block, row, memory)
    if len(results) < len(blocks):
        yield from prompts.in_row(row, list(map(text_of, blocks)), bool(results), memory)


def _result(block: Json, row: Json, memory: Json) -> Iterator[Event]:
    id = str(block["tool_use_id"])
    text = text_of(block.get("content"))
    outcome = outcome_of(text, bool(block.get("is_error")))
    details = row["toolUseResult"] if isinstance(row.get("toolUseResult"), dict) else {}
    tool, arguments = memory["arguments"].pop(id, ("", {}))
    if outcome == "refused" and row.get("toolCallEnded") == "stopped_during_run":
        outcome = "cancelled"
    elif outcome == "refused":
        text = prompts.refusal_words(row, text)
        outcome = "skipped" if tool in _ASKING and not text else outcome
    elif outcome == "running" or details.get("backgroundTaskId"):
        outcome = "running"
        task = details.get("backgroundTaskId") or details.get("agentId") or details.get("taskId")
        background.note_start(memory, str(task), id)
    elif "agentId" in details and details.get("content"):  # without the client's own footer
        text = text_of(details["content"])
    yield Result(id, outcome, text)
    if outcome != "ok":
        return
    if details.get("type") == "create" and "filePath" in details:
        yield events.Edit(text_of(details["filePath"]), True)
    elif text.startswith("User has approved"):
        yield Note("plan", text_of(details.get("plan")) or text.partition("Approved Plan:")[2])
    elif "answers" in details or text.startswith("User has answered"):
        yield from prompts.answers(details, text)
    elif tool in _TASK_TOOLS:
        yield from _task(tool, arguments, text, memory)


def _task(tool: str, arguments: Json, text: str, memory: Json) -> Iterator[Event]:
    """Todos and background commands are both called tasks."""
    tasks = memory["tasks"]
    if tool == "TaskCreate":
        number = re.search(r"#(\w+)", text)
        tasks[number[1] if number else str(len(tasks) + 1)] = (
            text_of(arguments["subject"]),
            "pending",
        )
    elif tool == "TaskUpdate":
        subject, status = tasks[key := str(arguments["taskId"])]
        subject = text_of(arguments.get("subject")) or subject
        tasks[key] = subject, text_of(arguments.get("status")) or status
    else:
        task = str(arguments.get("task_id") or arguments.get("shell_id") or arguments["bash_id"])
        if "<status>running" not in text:
            outcome: Outcome = "ok" if "Output" in tool else "skipped"
            if re.search(r"<status>failed|<exit_code>[1-9]", text):
                outcome = "failed"
            output = re.search(r"(?s)<(output|stdout)>(.*)</\1>", text)
            yield from background.news_of(memory, task, outcome, output[2] if output else "")
        return
    memory["tasks"] = dict(list(tasks.items())[-100:])
    yield events.Todos(list(memory["tasks"].values()))


def _assistant(row: Json, memory: Json) -> Iterator[Event]:
    message = row["message"]
    content = message["content"]
    model = text_of(message.get("model"))
    stop = message.get("stop_reason")
    if row.get("isApiErrorMessage"):
        memory.pop("has_spoken", None)
        yield Message("api-error", text_of(content))
        if row.get("error") == "rate_limit" or row.get("apiErrorStatus") == 429:
            resets = float((row.get("quotaLimits") or {}).get("resetsAt") or 0)
            yield events.Limit(resets or reset_in(text_of(content), text_of(row.get("timestamp"))))
    if row.get("isApiErrorMessage") or model == "<synthetic>":
        return
    yield from prompts.answered_command(memory)
    usage = message.get("usage") or {}
    tokens = sum(int(usage.get(key) or 0) for key in _TOKEN_KEYS)
    yield events.Usage(tokens, window_of(model, tokens))
    for block in content if isinstance(content, list) else [{"text": content}]:
        if block.get("type") == "tool_use":
            yield from _call(block, text_of(row.get("cwd")), memory)
        elif block.get("type") == "thinking" and not block.get("signature"):
            yield Mark("unsigned-thinking")
        elif text := text_of(block).strip():
            memory["has_spoken"] = True
            yield Message("model", text)
            # Older versions give no stop reason; a call that follows reopens the turn.
            if stop != "tool_use" and (stop or not announces_a_step(text)):
                yield Mark("turn-end")
    if stop in ("max_tokens", "end_turn"):
        yield Mark("cut-off" if stop == "max_tokens" else "turn-end")


def _call(block: Json, folder: str, memory: Json) -> Iterator[Event]:
    call = call_of(block["id"], block["name"], block.get("input"))
    if call.command:  # a `cd` outlasts its call
        call = call._replace(folder=folder)
    arguments = block.get("input")
    yield call
    if call.tool in (*_TASK_TOOLS, *_ASKING):  # what these mean shows only with their result
        kept = {
            key: value
            for key, value in block["input"].items()
            if key.lower().endswith(("id", "subject", "status"))
        }
        memory["arguments"][call.id] = call.tool, kept
    if call.tool == "ExitPlanMode":
        yield Note("proposal", strings_in(block["input"].get("plan")))
    elif call.tool in _SCHEDULING:
        prompts.note_scheduled(text_of(block["input"].get("prompt")), memory)
    elif call.tool == "TodoWrite" and arguments:
        yield events.Todos(
            [(text_of(t["content"]), text_of(t["status"])) for t in arguments["todos"]]
        )


def _subagent(parent: str, blocks: list[Json]) -> Iterator[Event]:
    """Older versions copy a subagent's turns into its parent's transcript."""
    for block in blocks:
        if block.get("type") == "tool_use":
            yield events.Nested(parent, call_of(block["id"], block["name"], block.get("input")))
        elif block.get("type") == "tool_result":
            text = text_of(block.get("content"))
            outcome = outcome_of(text, bool(block.get("is_error")))
            yield events.Nested(parent, Result(str(block["tool_use_id"]), outcome, text))
