"""Makes a program of the table of commands, and turns any failure into one line."""

import gc
import inspect
import os
import sys
import textwrap
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from handoff_tools import __version__
from handoff_tools.cli.commands import COMMANDS, PURPOSES
from handoff_tools.cli.options import FLAG_ORDER, Directory, Group, note_if_off
from handoff_tools.cli.output import complain
from handoff_tools.system.errors import explain

_INTERRUPTED = 130
_ALONE = {
    "artifact-cleanup": "cleanup.cleanup",
    "artifact-index": "search.index",
    "artifact-query": "search.search",
}
_ABOUT = """Keeps a coding agent's place from one session to the next.

Start with `continuity init`. `continuity COMMAND --help` has examples."""

gc.set_threshold(100_000)  # a run is mostly imports, which leave no garbage to look for
# Help would otherwise break a flag such as --dry-run at its hyphen.
textwrap.TextWrapper.wordsep_re = textwrap.TextWrapper.wordsep_simple_re


class _ByPurpose(TyperGroup):
    """Help that gives the commands first, under headings."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for purpose, commands in PURPOSES.items():
            with formatter.section(purpose):
                formatter.write_dl([(f"{n:10}", each.summary) for n, each in commands.items()])
        super().format_options(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """They stand above."""


class _NotingOrder(TyperCommand):
    """Typer keeps the order of one flag's values, but not that of different flags."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        ctx.meta[FLAG_ORDER] = [parameter.name for parameter in order]
        return super().parse_args(ctx, args)


def _app(help: str | None = None, is_top: bool = False) -> typer.Typer:
    return typer.Typer(
        cls=_ByPurpose if is_top else None,
        help=help,
        add_completion=is_top,
        rich_markup_mode=None,  # its boxes leave too little of 80 columns, and cut words
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _load(place: str) -> Any:
    module, name = place.split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def _add(app: typer.Typer, name: str, command: Any, examples: list[str]) -> None:
    lines = "".join(f"\n  continuity {example}" for example in examples)
    epilog = f"\b\nExamples:{lines}" if examples else None  # \b keeps the lines apart
    if not isinstance(command, Group):
        app.command(name, cls=_NotingOrder, epilog=epilog)(command)
        return
    app.add_typer(group := _app(command.help), name=name, epilog=epilog)
    if command.default:
        group.callback(invoke_without_command=True)(_unless_inner(command.default))
    for inner, function in command.commands.items():
        _add(group, inner, function, [each for each in examples if f" {inner}" in each])


def _unless_inner(default: Callable[..., None]) -> Callable[..., None]:
    """A group's own action, which typer would also run before each of its commands."""

    @wraps(default)
    def run(context: typer.Context, **given: Any) -> None:
        if not context.invoked_subcommand:
            default(**given)

    context = inspect.Parameter(
        "context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context
    )
    own = inspect.signature(default).parameters.values()
    run.__signature__ = inspect.Signature([context, *own])  # type: ignore[attr-defined]
    run.__annotations__ = {"context": typer.Context} | default.__annotations__
    return run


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


def run(program: str) -> None:
    """Run one of our programs on the command line's arguments, and exit."""
    if program in _ALONE:
        app = _app()
        app.command()(_load(_ALONE[program]))
    else:
        app = _continuity()
    _run(app, program)


def _continuity() -> typer.Typer:
    app = _app(_ABOUT, is_top=True)
    app.callback(invoke_without_command=True)(_start)
    if sys.argv[1:2] == ["-C"] and sys.argv[3:] and not os.path.isdir(sys.argv[2]):
        sys.argv[1:] = sys.argv[3:] + sys.argv[1:3]  # some commands take a folder that is gone
    words = sys.argv[3:] if sys.argv[1:2] == ["-C"] else sys.argv[1:]
    # Start-up is most of a run's time, so only the command that was asked for is loaded.
    for name in [word for word in words[:1] if word in COMMANDS] or COMMANDS:
        _add(app, name, _load(COMMANDS[name].place), COMMANDS[name].examples)
    return app


def _run(app: typer.Typer, name: str) -> None:
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        note_if_off()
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
