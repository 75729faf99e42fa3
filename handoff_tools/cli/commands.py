"""The table of commands: where each is, what it is listed under, and examples of it."""

from typing import NamedTuple


class Command(NamedTuple):
    """`place` is a module of this package and a name in it. Examples leave out `continuity`."""

    place: str
    summary: str
    examples: list[str]


PURPOSES = {
    "Every day": {
        "continue": Command(
            "go_on.go_on",
            "Start a client on a task, where the last session stopped.",
            ["continue", "continue --in codex", "continue feature/login -- --model opus"],
        ),
        "tasks": Command(
            "tasks.GROUP", "List or close the open tasks.", ["tasks", "tasks close k3f9ab"]
        ),
        "work": Command(
            "work.GROUP",
            "Undo the agent's last turn, or bring back lost code.",
            ["work undo", "work restore"],
        ),
        "save": Command(
            "save.save",
            "Edit the ledger, the live note of the plan.",
            ['save --done "Hash passwords" --next "Write /login"', 'save --rule "No new deps"'],
        ),
        "handoff": Command(
            "handoff.handoff",
            "Write and commit a dated copy of where things stand.",
            ['handoff --summary "Login works" --next "Add rate limits"'],
        ),
        "status": Command("status.status", "Check that everything runs.", ["status"]),
    },
    "Set up": {
        "init": Command("init.init", "Set a project up.", ["init --hooks --cron --keep-work"]),
        "hooks": Command("hooks.GROUP", "Hooks in your agent clients.", ["hooks install claude"]),
        "schedule": Command(
            "schedule.GROUP",
            "When snapshots and cleanups run.",
            ["schedule install --cron '*/10 * * * *'"],
        ),
        "sync": Command(
            "sync.sync", "Exchange handoffs with your other machines.", ["sync origin --work"]
        ),
        "uninstall": Command(
            "uninstall.uninstall", "Take it out again; history stays.", ["uninstall --dry-run"]
        ),
    },
    "Read": {
        "load": Command(
            "load.load", "Print a task's briefing; it starts no client.", ["load", "load k3f9ab"]
        ),
        "transcript": Command(
            "transcript.transcript",
            "Print all that was said and done in a task.",
            ["transcript --page 2", "transcript k3f9ab --find migration"],
        ),
        "show": Command("show.show", "Print the ledger or a handoff.", ["show", "show latest"]),
        "log": Command("search.log", "List handoffs.", ["log --since 2d"]),
        "search": Command("search.search", "Search all handoffs.", ["search jwt --everywhere"]),
        "board": Command("board.board", "Every project, with what needs you first.", ["board"]),
        "report": Command(
            "report.report",
            "Markdown for a standup or a pull request.",
            ["report --since monday --everywhere", "report --branch feature/login"],
        ),
    },
    "Mend": {
        "resume": Command(
            "resume.resume",
            "Make an earlier plan the ledger again; no code changes.",
            ["resume", "resume feature/login"],
        ),
        "restore": Command(
            "restore.restore",
            "Put a pruned handoff's file back; for code, see `work`.",
            ["restore 2026-01-15-10-30"],
        ),
        "recover": Command(
            "recover.recover",
            "Diagnose a broken transcript; it restores nothing.",
            ["recover 917ff3e0"],
        ),
        "forget": Command("forget.forget", "Erase a secret for good.", ["forget --dry-run"]),
    },
    "What the schedule runs": {
        "snapshot": Command(
            "snapshot.snapshot", "Write a handoff if anything is new.", ["snapshot --dry-run"]
        ),
        "cleanup": Command(
            "cleanup.cleanup", "Prune old handoffs; git keeps them.", ["cleanup --max-age 7d"]
        ),
        "watch": Command("watch.watch", "Run both in the foreground, without cron.", ["watch"]),
    },
}
COMMANDS = {name: command for group in PURPOSES.values() for name, command in group.items()}
