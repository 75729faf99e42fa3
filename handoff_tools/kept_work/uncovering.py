"""Finds the steps after which git would see a file that it ignores, or stop encrypting one.

The next copy would take that file in, and a commit or a sync could publish it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os.path import basename
from pathlib import Path
from tempfile import TemporaryDirectory

from handoff_tools.git import index, objects, workspace
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, limits
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.look import Look
from handoff_tools.kept_work.steps import Step
from handoff_tools.project.places import ARCHIVE, SAMPLE_HANDOFF
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError

_IGNORE = ".gitignore"
_ATTRIBUTES = ".gitattributes"


def by(steps: list[Step], ignored: list[str], look: Look, project: Project) -> dict[str, str]:
    """Why each of those steps should not be taken, by path.

    `ignored` are the files and folders that have to stay ignored.
    """
    git = copies.git_of(project)
    waiting = [step for step in steps if basename(step.path) in (_IGNORE, _ATTRIBUTES)]
    has_attributes = any(basename(step.path) == _ATTRIBUTES for step in waiting)
    hidden = {_IGNORE: ignored, _ATTRIBUTES: _encrypted(look, project) if has_attributes else []}
    harmless: list[Step] = []
    while True:  # a rule may have moved between files, so one step can make another harmless
        found = {}
        for step in waiting:
            if harm := _harm_of(step, harmless, hidden[basename(step.path)], git):
                found[step.path] = harm
            else:
                harmless.append(step)
        if len(found) == len(waiting):
            return found
        waiting = [step for step in waiting if step.path in found]


def ignored_under(commit: str, paths: list[str], git: Git) -> set[str]:
    """Those of `paths` that git would ignore with the rule files of a commit."""
    folders = {"", *(each for path in paths for each in limits.folders_of(path))}
    rules = objects.files_in(git, commit, [folder + _IGNORE for folder in folders]) if paths else {}
    steps = [Step(path, entry) for path, entry in rules.items() if not Disk(git).holds(path, entry)]
    if not steps:
        return set()
    with _rehearsal(steps, _IGNORE, paths, git) as then:
        return index.ignored(then, paths)


def _encrypted(look: Look, project: Project) -> list[str]:
    """The files that git may encrypt, with the ledger and the handoffs that are still to come."""
    git = copies.git_of(project)
    ours = [f"{ARCHIVE}/{SAMPLE_HANDOFF}"]
    with suppress(ContinuityError):  # a ledger that we refuse to read is no reason not to undo
        ours += map(project.relative, project.ledgers() or [project.ledger])
    files = [*objects.files_in(git, "HEAD"), *look.left_out, *(project.prefix + p for p in ours)]
    return list(limits.behind_filters(git, files))


def _harm_of(step: Step, earlier: list[Step], hidden: list[str], git: Git) -> str:
    """What it would uncover of the paths that its kind of rule hides; empty if nothing."""
    name = basename(step.path)
    paths = [path for path in hidden if path.startswith(step.path.removesuffix(name))]
    if not paths:
        return ""
    with _rehearsal([*earlier, step], name, paths, git) as after:
        if name == _IGNORE:
            still = index.ignored(after, [path.removesuffix("/") for path in paths])
            harm = "git would no longer ignore {}"
        else:
            still = set(limits.behind_filters(after, paths))
            harm = "git would no longer filter {}, which may be encrypted"
    return next((harm.format(path) for path in paths if path.removesuffix("/") not in still), "")


@contextmanager
def _rehearsal(steps: list[Step], name: str, paths: list[str], git: Git) -> Iterator[Git]:
    """A work tree with only the rule files above these paths, as they would be after the steps."""
    disk = Disk(git)
    changed = {step.path: step for step in steps}
    folders = {"", *(each for path in paths for each in limits.folders_of(path))}
    with TemporaryDirectory() as scratch:
        after = workspace.stand_in(git, Path(scratch).resolve())
        for folder in sorted(folders):
            (after.top / folder).mkdir(exist_ok=True)
            file = folder + name
            content = _written_by(changed[file], git) if file in changed else disk.content(file)
            if content and f"{file}/" not in folders:
                (after.top / file).write_bytes(content)
        yield after


def _written_by(step: Step, git: Git) -> bytes | None:
    return next(objects.contents(git, [step.entry.id], limits.LARGEST_FILE)) if step.entry else None
