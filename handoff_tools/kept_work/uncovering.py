"""Finds the steps after which git would see a file that it ignores, or stop encrypting one.

The next copy would take that file in, and a commit or a sync could publish it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from os.path import basename, dirname

from handoff_tools.git import index, objects, workspace
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import limits
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.steps import Step

_IGNORE = ".gitignore"
_ATTRIBUTES = ".gitattributes"


def by(steps: list[Step], ignored: list[str], left_out: list[str], git: Git) -> dict[str, str]:
    """Why each of those steps should not be taken, by path. Hold the archive's lock.

    Git now ignores `ignored`. `left_out` has the untracked files that may be behind a filter.
    """
    rules = {step.path: step for step in steps if basename(step.path) in (_IGNORE, _ATTRIBUTES)}
    has_attributes = _ATTRIBUTES in map(basename, rules)
    files = [*objects.files_in(git, "HEAD"), *left_out] if has_attributes else []
    encrypted = list(limits.behind_filters(git, files))
    found: dict[str, str] = {}
    # A rule may have moved between files, so one that stays can make another harmful.
    while rules and (more := _harmful(rules, ignored, encrypted, git)):
        found |= more
        rules = {path: step for path, step in rules.items() if path not in more}
    return found


def _harmful(
    rules: dict[str, Step], ignored: list[str], encrypted: list[str], git: Git
) -> dict[str, str]:
    with _rehearsal(rules, [*ignored, *encrypted], git) as after:
        still_ignored = index.ignored(after, [path.removesuffix("/") for path in ignored])
        still_encrypted = limits.behind_filters(after, encrypted)
    found: dict[str, str] = {}
    for path in (path for path in ignored if path.removesuffix("/") not in still_ignored):
        for file in _rule_files_above(path, _IGNORE) & rules.keys():
            found.setdefault(file, f"git would no longer ignore {path}")
    for path in (path for path in encrypted if path not in still_encrypted):
        for file in _rule_files_above(path, _ATTRIBUTES) & rules.keys():
            found.setdefault(file, f"git would no longer filter {path}, which may be encrypted")
    return found


@contextmanager
def _rehearsal(rules: dict[str, Step], paths: list[str], git: Git) -> Iterator[Git]:
    """A work tree with only the rules for these paths, as they would be after the steps."""
    disk = Disk(git)
    names = _IGNORE, _ATTRIBUTES
    files = {file for path in paths for name in names for file in _rule_files_above(path, name)}
    with workspace.opened(git) as folder:
        after = workspace.stand_in(git, folder)
        for path in paths:
            (after.top / dirname(path)).mkdir(parents=True, exist_ok=True)
        for file in files:
            if content := _written_by(rules[file], git) if file in rules else disk.content(file):
                (after.top / file).write_bytes(content)
        yield after


def _written_by(step: Step, git: Git) -> bytes | None:
    return next(objects.contents(git, [step.entry.id], limits.LARGEST_FILE)) if step.entry else None


def _rule_files_above(path: str, name: str) -> set[str]:
    return {folder + name for folder in ["", *limits.folders_of(path.removesuffix("/"))]}
