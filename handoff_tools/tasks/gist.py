"""A session cut down to what decides its task, so that hundreds can be kept at hand."""

from handoff_tools.sessions.session import Said, Session
from handoff_tools.sessions.trail import TrailEntry
from handoff_tools.sessions.words import says_nothing_new
from handoff_tools.system.text import clip
from handoff_tools.tasks.task import latest_words

_LONGEST_WORDS = 2_000
_LONGEST_NOTE = 200
_LATEST_WORDS = 3
_MOST_COMMANDS = 12


def gist_of(session: Session) -> Session:
    """The same session, without what only a briefing tells, and with its long texts cut."""
    kept = essentials_of(session)
    return kept._replace(
        said=[said._replace(text=clip(said.text, _LONGEST_WORDS)) for said in kept.said],
        assignment=clip(kept.assignment, _LONGEST_WORDS),
        plan=clip(kept.plan, _LONGEST_NOTE),
        proposal=clip(kept.proposal, _LONGEST_NOTE),
    )


def essentials_of(session: Session) -> Session:
    """The same with each text whole, as it must be while it is redacted."""
    went_well = [e.text for e in session.trail if e.kind == "command" and e.status == "ok"]
    # These can clear an earlier session's failure, and the last shows that there was activity.
    trail = [TrailEntry("command", text, status="ok") for text in went_well[-_MOST_COMMANDS:]]
    return session._replace(
        said=_telling(session),
        trail=trail or [TrailEntry("gap") for _ in session.trail[:1]],
        todos=session.open_todos or dict(list(session.todos.items())[:1]),
        files_read=[],
        faults=[],
    )


def _telling(session: Session) -> list[Said]:
    """The first words, the first real request, and the latest words."""
    spoken = [said for said in session.said if said.text]
    request = next((said for said in spoken if not says_nothing_new(said.text)), None)
    kept = [*spoken[:1], request, *latest_words(session), *session.said[-_LATEST_WORDS:]]
    return [said._replace(about="") for said in session.said if said in kept]
