"""The commands. They parse, call and print."""

import sys

from handoff_tools.system import platform


def continuity() -> None:
    """The `continuity` command."""
    _run("continuity")


def artifact_cleanup() -> None:
    """The `artifact-cleanup` command."""
    _run("artifact-cleanup")


def artifact_index() -> None:
    """The `artifact-index` command."""
    _run("artifact-index")


def artifact_query() -> None:
    """The `artifact-query` command."""
    _run("artifact-query")


def _run(program: str) -> None:
    if platform.IS_WINDOWS:
        sys.exit(f"error: {platform.NEEDS_WSL}")
    from handoff_tools.cli.app import run  # which could not even be imported there

    run(program)
