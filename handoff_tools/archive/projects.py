"""The projects of one repository. They share its refs, and so what `forget` and `sync` do."""

import os
import re
from pathlib import Path

from handoff_tools.archive.ref import MONTH
from handoff_tools.archive.ref_names import REF
from handoff_tools.git import objects
from handoff_tools.git.work_tree import work_tree_around
from handoff_tools.project import known
from handoff_tools.project.project import Project


def of_repository(project: Project) -> list[Project]:
    """This one, and each other that has a handoff in the ref or is on the user's list."""
    if not (project.git and project.tree):
        return [project]
    months = (re.fullmatch(f"(.*/|){MONTH}", path) for path in objects.folders_in(project.git, REF))
    prefixes = {month[1] for month in months if month}
    roots = [
        f"{top}/{prefix}".rstrip("/") for top in project.tree.siblings() for prefix in prefixes
    ]
    found = {project.prefix: project}
    for root in [*sorted(roots), *known.roots()]:
        if not (os.path.isdir(root) and os.path.realpath(root) == root):
            continue
        tree = work_tree_around(root)
        if tree and tree.common_dir == project.tree.common_dir:
            other = Project(Path(root), tree)
            if other.prefix not in found:
                found[other.prefix] = other.despite_bad_settings()
    return list(found.values())
