"""What a run that writes handoffs or commits has to tell."""

from dataclasses import dataclass, field
from pathlib import Path

from handoff_tools.capture.plan import Due
from handoff_tools.project.project import Project


@dataclass
class Report:
    """The outcome for one work tree. Anything that did not happen is empty."""

    project: Project
    written: list[Path] = field(default_factory=list)
    ref_commit: str = ""
    branch: str = ""
    branch_commit: str = ""
    notes: list[str] = field(default_factory=list)  # why something was not done, or waits
    warnings: list[str] = field(default_factory=list)
    commit_failure: str = ""  # the handoff is on disk, but not safe in the ref
    error: str = ""
    due: list[Due] = field(default_factory=list)  # what was planned
