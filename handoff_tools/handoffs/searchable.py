"""What a listing and a search need of a handoff. It is had without reading the ledger in it."""

import re

from handoff_tools.handoffs import session_data
from handoff_tools.handoffs.header import UNKNOWN, Handoff
from handoff_tools.handoffs.sections import NOTES, STAMPS, section_in
from handoff_tools.ledger import front

# The lines that nearly every handoff has, and that a search should therefore not find.
_FRAME = (
    r"\n(?:#+ (?:Session Handoff|Summary|Completed|In Progress|Blocked|Next Steps|Time-Sensitive"
    r"|Key Decisions|Artifacts|Modified|Created|Context for Next Session|Open Questions)|None"
    r"|\*\*(?:Goal|Branch|Working Set|Dropped|Rules|Tried|Resolved|From the transcript"
    rf"|{NOTES}|{STAMPS}):\*\*"
    r"|\| (?:Decision \| Reasoning(?: \| When)?|File \| Change|File \| Purpose) \||\|[-|]+"
    r"|> (?:updated: \S+|\w+: unknown))(?=\n)"
)


def summary_of(handoff: Handoff) -> str:
    """A short line that says what a handoff is about: its summary, else its first words."""
    body = section_in(handoff.text, "Summary") or front.split(handoff.text)[1]
    lines = (line for line in body[:20_000].split("\n") if not line.startswith("#"))
    return next(filter(None, (line.strip("\\-*> \t") for line in lines)), "")[:200]


def own_words(handoff: Handoff) -> str:
    """What is worth finding in a handoff: not the headings and keys that all of them have."""
    header = handoff.header
    parts = session_data.split(handoff.text)
    yaml, body = front.split(parts.prose)
    if not header.is_foreign:
        yaml = f"{header.branch} {header.session_id}".removesuffix(UNKNOWN)
    words = re.sub(_FRAME, "", f"\n{body}\n")
    if parts.data:
        words += session_data.words_in(parts.data) + "\n"
    return words + yaml
