"""What a run that writes handoffs or commits has to tell."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from handoff_tools.capture.plan import Due
from handoff_tools.ledger.state import State
from handoff_tools.project.project import Project

if TYPE_CHECKING:
    from handoff_tools.kept_work.keep import Kept

# What became of the private text of a ledger that was brought back: why it was left out, or a risk.
PrivateText = Literal["handoff-edited", "now-tracked", "back-in-tracked-file"]


@dataclass
class Rewritten:
    """The ledger before and after an edit, and how it came to be the one edited."""

    before: State = field(default_factory=State)
    after: State = field(default_factory=State)
    archived_as: str = ""  # the handoff that holds the ledger which was on disk
    archived_branch: str = ""  # if that is not the present one
    started_from: str = ""
    has_private_text: bool = False  # the replaced ledger held text that no handoff may
    private_text_of_start: PrivateText | None = None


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
    rewritten: Rewritten | None = None
    kept: "Kept | None" = None
