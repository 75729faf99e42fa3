"""The table of commands: where each is, what it is listed under, and examples of it."""

from typing import NamedTuple


class Command(NamedTuple):
    """`place` is a module of this package and a name in it. Examples leave out `continuity`."""

    place: str
    summary: str
    examples: list[str]


PURPOSES = {
    "Set up": {
        "init": Command("init.init", "Set a project up.", ["init --cron --hooks --keep-work"]),
        "hooks": Command("hooks.GROUP", "Hooks in your agent clients.", ["hooks install claude"]),
        "schedule": Command(
            "schedule.GROUP", "The cron jobs.", ["schedule install --cron '*/10 * * * *'"]
        ),
        "status": Command("status.status", "Check that everything runs.", ["status"]),
        "uninstall": Command(
            "uninstall.uninstall", "Take it out again; history stays.", ["uninstall --dry-run"]
        ),
    },
    "Record the work": {
        "save": Command(
            "save.save",
            "Edit the ledger, the live note of the plan.",
            ['save --done "Hash passwords" --next "Write /login"', 'save --rule "No new deps"'],
        ),
        "handoff": Command(
            "handoff.handoff",
            "Write and commit a handoff, a dated copy of where things stand.",
            ['handoff --summary "Login works" --next "Add rate limits"'],
        ),
        "snapshot": Command(
            "snapshot.snapshot", "Write a handoff if anything is new.", ["snapshot --dry-run"]
        ),
        "watch": Command("watch.watch", "Take snapshots without cron.", ["watch"]),
        "sync": Command(
            "sync.sync", "Exchange handoffs with your other machines.", ["sync origin --work"]
        ),
    },
    "Pick the work up again": {
        "continue": Command(
            "go_on.go_on",
            "Start a client on a task, briefed on it.",
            ["continue", "continue --in codex", "continue feature/login -- --model opus"],
        ),
        "tasks": Command(
            "tasks.GROUP", "List or close the open tasks.", ["tasks", "tasks close k3f9ab"]
        ),
        "load": Command(
            "load.load", "Print the briefing for the next session.", ["load", "load k3f9ab"]
        ),
        "transcript": Command(
            "transcript.transcript",
            "Print all that was said and done in a task.",
            ["transcript --page 2", "transcript k3f9ab --find migration"],
        ),
        "resume": Command(
            "resume.resume", "Make a handoff's plan the ledger.", ["resume", "resume feature/login"]
        ),
        "work": Command(
            "work.GROUP",
            "Undo the agent's last turn, or bring back lost code.",
            ["work undo", "work restore"],
        ),
        "recover": Command(
            "recover.recover", "Diagnose an agent's broken transcript.", ["recover 917ff3e0"]
        ),
        "restore": Command(
            "restore.restore", "Put a pruned handoff's file back.", ["restore 2026-01-15-10-30"]
        ),
    },
    "Look around": {
        "board": Command("board.board", "Every project, with what needs you first.", ["board"]),
        "report": Command(
            "report.report",
            "Markdown for a standup or a pull request.",
            ["report --since monday --everywhere", "report --branch feature/login"],
        ),
        "log": Command("search.log", "List handoffs.", ["log --since 2d"]),
        "show": Command("show.show", "Print the ledger or a handoff.", ["show", "show latest"]),
        "search": Command("search.search", "Search all handoffs.", ["search jwt --everywhere"]),
    },
    "Tidy up": {
        "cleanup": Command(
            "cleanup.cleanup", "Prune old handoffs; git keeps them.", ["cleanup --max-age 7d"]
        ),
        "forget": Command("forget.forget", "Erase a secret for good.", ["forget --dry-run"]),
    },
}
COMMANDS = {name: command for group in PURPOSES.values() for name, command in group.items()}
