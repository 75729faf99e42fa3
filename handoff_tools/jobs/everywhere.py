"""Does one job in every project. One that is gone, unreadable or slow costs its own result only."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from handoff_tools.archive import fetched
from handoff_tools.project import known, places
from handoff_tools.project.project import Project
from handoff_tools.system.errors import explain

Result = TypeVar("Result")
_WORKERS = 4
_SLOW = "It did not answer in time. Try `continuity status` there."


class Trouble(NamedTuple):
    """Why a folder gave no result."""

    root: Path
    message: str
    is_gone: bool = False


class _TooSlow(BaseException):
    """Not an `Exception`, so that nothing on the way can take it for a failure and carry on."""


def in_each_project(
    job: Callable[[Project], Result], timeout: int, per_work_tree: bool = False
) -> list[Result | Trouble]:
    """The results for the known projects, and for the one here. `timeout` is in seconds."""
    here = Project.find()
    roots = {*known.roots(), *([str(here.home.root)] if _has_records(here) else [])}
    results: dict[Path, Result | Trouble] = {}
    with multiprocessing.get_context("fork").Pool(_WORKERS) as pool:
        arguments = {root: (job, root, timeout, per_work_tree) for root in sorted(roots)}
        pending = {root: pool.apply_async(_visit, each) for root, each in arguments.items()}
        for root, outcome in pending.items():
            try:
                results |= outcome.get(6 * timeout)
            except multiprocessing.TimeoutError:
                results[Path(root)] = Trouble(Path(root), _SLOW)
    return list(results.values())


def _visit(
    job: Callable[[Project], Result], root: str, timeout: int, per_work_tree: bool
) -> dict[Path, Result | Trouble]:
    results: dict[Path, Result | Trouble] = {}
    trees = []
    with _guarded(Path(root), timeout, results):
        project = Project(Path(root), places.find_project(root)[1])
        if os.path.isdir(root) and _has_records(project):
            trees = project.work_trees if per_work_tree else [project.home]
        else:
            advice = "It has been moved or deleted. `continuity uninstall -C PATH` forgets it."
            results[project.root] = Trouble(project.root, advice, is_gone=True)
    for tree in trees:
        with _guarded(tree.root, timeout, results):
            results[tree.root] = job(tree)
    return results


def _has_records(project: Project) -> bool:
    """A fresh clone that has only synced has some too."""
    return project.has_opted_in or bool(project.git and fetched.may_have_any(project.git))


@contextmanager
def _guarded(root: Path, timeout: int, results: dict[Path, Result | Trouble]) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise _TooSlow

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(timeout)
    try:
        yield
    except _TooSlow:
        results[root] = Trouble(root, _SLOW)
    except Exception as error:
        results[root] = Trouble(root, explain(error))
    finally:
        signal.alarm(0)
