"""What the user has agreed to publish, and where."""

from typing import Literal, NamedTuple

from handoff_tools.project.project import Project
from handoff_tools.sync.remotes import Remote
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile


class Terms(NamedTuple):
    """What a sync would publish besides handoffs."""

    remote: Remote
    with_work: bool = False
    with_commits: bool = False
    takes_work_off: bool = False  # the user has just said so


class Consent(Record):
    """A yes is for an address, as a remote's name can be pointed elsewhere."""

    agreed: dict[str, Literal["handoffs", "work"]] = {}  # by address
    commits: list[str] = []  # the addresses whose yes to `work` covers unpushed commits too
    last: str = ""  # the label of the last remote that worked, so that a typo does not stick
    auto: str = ""  # the label of the one that the scheduled snapshot syncs with
    variables: dict[str, str] = {}  # of the user's shell, that it needs to reach that one

    def terms_for(self, remote: Remote, work: bool | None = None) -> Terms:
        """The terms of a sync. With no word on `work`, what was last chosen there holds."""
        if work is not None:
            return Terms(remote, with_work=work, with_commits=work, takes_work_off=not work)
        with_work = self.agreed.get(remote.address) == "work"
        return Terms(remote, with_work, with_work and remote.address in self.commits)

    def covers(self, terms: Terms) -> bool:
        """Whether the user has agreed to all that."""
        agreed = self.terms_for(terms.remote)
        is_wider = terms.with_work > agreed.with_work or terms.with_commits > agreed.with_commits
        return terms.remote.address in self.agreed and not is_wider


def of(project: Project) -> Consent:
    """The user's choices so far."""
    return _file(project).load()


def agree(project: Project, terms: Terms) -> None:
    """Remember the user's yes."""
    consent = of(project)
    address = terms.remote.address
    consent.agreed[address] = "work" if terms.with_work else "handoffs"
    others = [each for each in consent.commits if each != address]
    consent.commits = sorted([*others, address]) if terms.with_commits else others
    _file(project).store(consent)


def set_default(project: Project, remote: Remote) -> None:
    """Choose the remote for a sync that names none."""
    consent = of(project)
    consent.last = remote.label
    _file(project).store(consent)


def start_auto(project: Project, remote: Remote, variables: dict[str, str]) -> None:
    """Have the scheduled snapshot sync with a remote."""
    consent = of(project)
    consent.auto = remote.label
    consent.variables = variables
    _file(project).store(consent)


def end_auto(project: Project) -> None:
    """Have it sync with none."""
    if (consent := of(project)).auto:
        consent.auto = ""
        consent.variables = {}
        _file(project).store(consent)


def _file(project: Project) -> RecordFile[Consent]:
    return RecordFile(project.memory, "sync", Consent)
