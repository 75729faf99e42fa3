"""Finds the steps that would take away a rule by which git ignores or encrypts a file.

The next copy would take that file in, and a commit or a sync could publish it.
"""

import os
import re

from handoff_tools.git import index, objects
from handoff_tools.git.repository import Git
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.limits import LARGEST_FILE
from handoff_tools.kept_work.steps import Step


def by(steps: list[Step], ignored: list[str], git: Git) -> dict[str, str]:
    """Why each of those steps should not be taken, by path. Git now ignores `ignored`."""
    found = {}
    for step in steps:
        name = os.path.basename(step.path)
        if name == ".gitignore" and (path := _no_longer_ignored(step, ignored, git)):
            found[step.path] = f"git would no longer ignore {path}"
        elif name == ".gitattributes" and _drops_a_filter(step, git):
            found[step.path] = "it sets a filter, which may encrypt files"
    return found


def _no_longer_ignored(step: Step, ignored: list[str], git: Git) -> str:
    dropped = _lines_dropped_by(step, git)
    for rule in index.ignore_rules_for(git, ignored):
        if rule.source == step.path and rule.pattern.strip() in dropped:
            return rule.path
    return ""


def _drops_a_filter(step: Step, git: Git) -> bool:
    filters = re.findall(r"\sfilter=(\S+)", "\n".join(_lines_dropped_by(step, git)))
    return any(map(index.may_encrypt, filters))


def _lines_dropped_by(step: Step, git: Git) -> set[str]:
    after = next(objects.contents(git, [step.entry.id], LARGEST_FILE)) if step.entry else None
    return _lines_of(Disk(git).content(step.path)) - _lines_of(after)


def _lines_of(content: bytes | None) -> set[str]:
    return {line.strip() for line in os.fsdecode(content or b"").removeprefix("\ufeff").split("\n")}
