"""What the user has agreed to publish, and where."""

from typing import Literal, NamedTuple

from handoff_tools.project.project import Project
from handoff_tools.sync.exchange import Remote
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record


class Terms(NamedTuple):
    """What a sync would publish, and whether the user has agreed to that."""

    remote: Remote
    with_work: bool
    is_agreed: bool


class Consent(Record):
    """A yes is for an address, as a remote's name can be pointed elsewhere."""

    agreed: dict[str, Literal["handoffs", "work"]] = {}  # by address
    last: str = ""  # the label of the last remote that worked, so that a typo does not stick
    auto: str = ""  # the label of the one that the scheduled snapshot syncs with

    def terms_for(self, remote: Remote, work: bool | None) -> Terms:
        """The terms of a sync. With no word on `work`, what was last chosen there holds."""
        agreed = self.agreed.get(remote.address)
        with_work = agreed == "work" if work is None else work
        is_agreed = agreed == "work" or (agreed == "handoffs" and not with_work)
        return Terms(remote, with_work, is_agreed)


def of(project: Project) -> Consent:
    """The user's choices so far."""
    return _file(project).load()


def agree(project: Project, terms: Terms) -> None:
    """Remember the user's yes."""
    consent = of(project)
    consent.agreed[terms.remote.address] = "work" if terms.with_work else "handoffs"
    _file(project).store(consent)


def set_default(project: Project, remote: Remote) -> None:
    """Choose the remote for a sync that names none."""
    consent = of(project)
    consent.last = remote.label
    _file(project).store(consent)


def set_auto(project: Project, remote: Remote | None) -> None:
    """Choose the remote that the scheduled snapshot syncs with, or none."""
    consent = of(project)
    consent.auto = remote.label if remote else ""
    _file(project).store(consent)


def _file(project: Project) -> RecordFile[Consent]:
    return RecordFile(project.memory, "sync", Consent)
