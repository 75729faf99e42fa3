"""The commands. They parse, call and print, and import what they call only when they run."""

import gc
import os
import sys
from collections.abc import Callable

import typer

from handoff_tools import __version__
from handoff_tools.cli import history, jobs, setup, work
from handoff_tools.cli.options import Directory
from handoff_tools.cli.output import complain
from handoff_tools.errors import explain

_INTERRUPTED = 130


def _app(help: str | None = None, completion: bool = False) -> typer.Typer:
    return typer.Typer(
        help=help,
        add_completion=completion,
        # Piped help is plain, and does not pay for importing rich.
        rich_markup_mode="markdown" if sys.stdout.isatty() else None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _group(help: str, **commands: Callable[..., None]) -> typer.Typer:
    group = _app(help)
    for name, command in commands.items():
        group.command(name)(command)
    return group


def _show_version(asked: bool) -> None:
    if asked:
        print(f"continuity {__version__}")
        raise typer.Exit


def _start(
    context: typer.Context,
    _: Directory = None,
    version: bool = typer.Option(
        False, "--version", help="Print the version.", callback=_show_version, is_eager=True
    ),
) -> None:
    if not context.invoked_subcommand:
        print(context.get_help())


def continuity() -> None:
    """The `continuity` command."""
    app = _app("Keeps a coding agent's place from one session to the next.", completion=True)
    app.callback(invoke_without_command=True)(_start)
    for command in (
        *(setup.init, work.save, work.handoff, jobs.snapshot, work.load, setup.status),
        *(history.log, history.show, history.restore, history.search, jobs.watch, work.recover),
    ):
        app.command()(command)
    schedule = _group(
        "The cron jobs: a snapshot every half hour, and a daily cleanup.",
        install=setup.install_schedule,
        show=setup.show_schedule,
        remove=setup.remove_schedule,
    )
    hooks = _group(
        "Hooks in Claude Code, Codex and Gemini CLI.",
        install=setup.install_hooks,
        show=setup.show_hooks,
        remove=setup.remove_hooks,
    )
    app.add_typer(schedule, name="schedule")
    app.add_typer(hooks, name="hooks")
    _run(app, "continuity")


def artifact_cleanup() -> None:
    """The `artifact-cleanup` command."""
    _run_alone(jobs.cleanup, "artifact-cleanup")


def artifact_index() -> None:
    """The `artifact-index` command."""
    _run_alone(history.index, "artifact-index")


def artifact_query() -> None:
    """The `artifact-query` command."""
    _run_alone(history.search, "artifact-query")


def _run_alone(command: Callable[..., None], name: str) -> None:
    app = _app()
    app.command()(command)
    _run(app, name)


def _run(app: typer.Typer, name: str) -> None:
    """Run a command, and turn any failure into one line and an exit code."""
    gc.set_threshold(100_000)  # a run is mostly imports, which leave no garbage to look for
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        code = app(prog_name=name, standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except (KeyboardInterrupt, typer.Abort):
        code = _INTERRUPTED
    except Exception as error:
        # Typer's versions keep their usage errors in different modules.
        if describe := getattr(error, "format_message", None):
            command = getattr(getattr(error, "ctx", None), "command_path", name)
            complain(f"{' '.join(describe().split()).rstrip('.')}. See `{command} --help`.")
        else:
            complain(explain(error))
        code = 2 if describe else 1
    gc.freeze()  # nor is there any need to look on the way out
    sys.exit(code)
