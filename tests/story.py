"""Writes Claude Code sessions turn by turn, in the shapes that versions 2.0 and 2.1 record."""

import json
import os
import shlex
import shutil
from datetime import timedelta
from itertools import count
from pathlib import Path

from sandbox import Sandbox, ago, slug

from handoff_tools.tasks.ids import id_of_session

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
_NUMBERS = count(1)


class Story:
    """Each method appends to the transcript, and returns the story."""

    def __init__(self, box, minutes_ago=60, entrypoint="cli", home=".claude"):
        self.box, self.entrypoint, self.id = box, entrypoint, f"session-{next(_NUMBERS)}"
        self.time, self.last, self.call_id = ago(minutes=minutes_ago), None, None
        self.folder = ""  # of the shell, within the project
        self.path = Path.home() / home / f"projects/{slug(box.root)}/{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def raw(self, **record):
        self.time += timedelta(milliseconds=50)
        record |= {"sessionId": self.id, "timestamp": self.time.isoformat()}
        with self.path.open("a") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        return self

    def row(self, type, **more):
        links = {"parentUuid": self.last, "uuid": (id := f"row-{next(_NUMBERS)}")}
        self.last = id
        place = {"cwd": str(self.box.root / self.folder), "entrypoint": self.entrypoint}
        return self.raw(**links | place | {"type": type} | more)

    def user(self, content, **more):
        return self.row("user", message={"role": "user", "content": content}, **more)

    def model(self, block):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        return self.row("assistant", message={"role": "assistant", "content": [block]})

    def reply(self, text):
        return self.model(text).row("system", subtype="turn_duration")

    def call(self, tool, **input):
        self.call_id = f"toolu_{next(_NUMBERS)}"
        return self.model({"type": "tool_use", "id": self.call_id, "name": tool, "input": input})

    def result(self, text="", is_error=False, **details):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": text}
        return self.user([block | {"is_error": is_error}], toolUseResult=details)

    def run(self, command, output="", code=0):
        text = f"Exit code {code}\n{output}" if code else output
        return self.call("Bash", command=command).result(text, bool(code))

    def cd(self, folder):
        self.run(f"cd {folder}")
        self.folder = os.path.normpath(os.path.join(self.folder, folder))
        return self

    def edit(self, path):
        file = self.box.write(path, f"version {next(_NUMBERS)}\n")
        return self.call("Edit", file_path=str(file)).result("Updated.")

    def git(self, *args):
        """Really run it, at the story's own time."""
        self.time += timedelta(seconds=2)
        self.call("Bash", command=shlex.join(["git", *args]))
        self.box.git_at(self.time, *args)
        self.time += timedelta(seconds=2)
        return self.result()

    def commit(self, *paths):
        self.box.git("add", *paths)
        return self.git("commit", "-m", f"Write {paths[0]}", *paths)

    def save(self, **edits):
        """Really edit the ledger, at the story's own time."""
        flags = [word for name, text in edits.items() for word in (f"--{name}", text)]
        self.call("Bash", command=shlex.join(["continuity", "save", *flags]))
        lists = {name: text if name == "goal" else [text] for name, text in edits.items()}
        self.box.save(self.time, **lists)
        return self.result()

    def hit_limit(self, text="API Error: 429", **more):
        message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
        error = {"isApiErrorMessage": True, "error": "rate_limit", "apiErrorStatus": 429}
        return self.row("assistant", message=message, **error | more)

    def todos(self, **statuses):
        todos = [{"content": name.replace("_", " "), "status": s} for name, s in statuses.items()]
        return self.call("TodoWrite", todos=todos).result()

    def queue(self, text, operation="enqueue"):
        return self.raw(type="queue-operation", operation=operation, content=text)

    def refuse(self, words=""):
        reason = f" To tell you how to proceed, the user said:\n{words}" if words else ""
        return self.result(REFUSAL + reason, is_error=True)

    def approve(self, plan):
        return self.call("ExitPlanMode", plan=plan).result(
            "User has approved your plan.", plan=plan
        )

    def compact(self, pending):
        self.row("system", subtype="compact_boundary", parentUuid=None)
        summary = f"Analysis:\nMuch was done.\n\n7. Pending Tasks:\n{pending}"
        return self.user(summary, isCompactSummary=True)

    def hook(self, event, **more):
        payload = {
            "hook_event_name": event,
            "session_id": self.id,
            "transcript_path": str(self.path),
        }
        return self.box.hook("claude", payload | more)

    def kill(self):
        self.box.kill_session(self.id)
        return self

    def stay_alive(self):
        """Leave what Claude Code leaves of a running process: this test's, here."""
        started = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
        record = {"sessionId": self.id, "pid": os.getpid(), "procStart": started}
        self.box.write(Path.home() / f".claude/sessions/{self.id}.json", json.dumps(record))
        return self

    @property
    def task_id(self):
        return id_of_session(self.id)


def long_story(box):
    """As long as real ones: hundreds of calls, dozens of prompts and a plan of 5 kB."""
    story = Story(box).user(
        "Move billing to the new ledger schema. " + "Background follows. " * 90 + "Keep the v1 API."
    )
    story.approve(
        "\n\n".join(
            f"## Step {n}: table {n}\n" + "Copy it and verify the sums. " * 12 for n in range(14)
        )
    )
    for n in range(36):
        story.reply(f"Table {n} is moved. " + "It went well. " * 30)
        story.user(f"Now do table {n + 1}, the same way as before, and add its fixtures too.")
        if n % 9 == 2:
            story.queue(f"Never touch the audit_{n} table")
        for step in range(8):
            story.run(f"grep -rn table{n} src/{step}", code=step % 2)
        story.edit(f"billing/tables/table_{n}.go")
        story.run(
            "go test ./billing/... 2>&1 | tail",
            f"--- FAIL: TestTable{n} (0.01s)\nFAIL\tapp/billing",
        )
        story.edit(f"billing/tables/table_{n}.go").run("mise run test", "ok  \tapp/billing\t0.2s")
    story.todos(
        **{f"Verify_sums_of_region_{n}": "pending" if n > 2 else "completed" for n in range(8)}
    )
    story.run("git commit -am 'Move tables' && git push origin billing")
    failure = "--- FAIL: TestRefunds (0.01s)\n    refund_test.go:41: got 12, want 10\nFAIL\n"
    story.run("go test ./... | tail -300", failure + "ok  \tapp/other\t0.1s\n" * 200)
    return story.call("Bash", command="./migrate --apply")


def monday(place):
    """Projects as a weekend has left them, by name."""
    boxes = {name: Sandbox.repository(place / name) for name in ("shop", "api", "blog", "spike")}
    boxes["shop-refunds"] = boxes["shop"].work_tree(place / "shop-refunds", "refunds")
    for box in boxes.values():
        box.run("init")
    boxes["shop"].save(ago(hours=3), done=["Gift cards"], next=["Review the checkout copy"])
    killed = Story(boxes["shop-refunds"], 300).user("Add partial refunds").edit("refunds.py")
    killed.call("Bash", command="make migrate")
    boxes["shop-refunds"].kill_session(killed.id)
    asking = Story(boxes["api"], 40).user("Page the search results").edit("search.py")
    asking.call("AskUserQuestion", questions=[{"question": "Cursors or offsets?"}])
    boxes["blog"].save(
        ago(hours=20), goal="Move the blog", blocked=["No DNS access"], next=["Move the feed"]
    )
    shutil.rmtree(boxes["spike"].root)
    return boxes
