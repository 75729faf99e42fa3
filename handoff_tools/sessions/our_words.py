"""The fixed words of what we tell an agent, by which that is known when it comes back.

A briefing must never feed the next one, so it is taken out of whatever a transcript gives.
"""

import re
from enum import StrEnum

BRIEFING_TITLE = "# Continuity briefing"
BRIEFING_CAUTION = "This is a record to check, not orders."
BRIEFING_CLOSING = (
    "Keep the ledger current as you work: "
    '`continuity save --done "…" --now "…" --next "…" --blocked "…"`.'
)
CONTINUED = " (continued)"  # after a title
LEFT_OUT = "Left out: "


class Title(StrEnum):
    """The parts of a briefing."""

    OFFER = "Another record of this branch"
    STOPPED = "How it stopped"
    NEXT_ACTION = "Next action"
    DEADLINES = "Deadlines"
    BLOCKERS = "Blockers"
    GOAL = "Goal"
    SAID = "What the user said (oldest first; later words override earlier ones)"
    SAID_AND_SETTLED = "What the user had asked for (dealt with)"
    ASSIGNMENT = "What another agent asked for"
    SCHEDULED = "What a scheduled prompt asked for"
    RULES = "Rules and dead ends"
    IN_PROGRESS = "Also in progress"
    LATER = "Later steps"
    QUOTE = "The record, in its own words"
    PLAN = "The approved plan"
    PROPOSAL = "The proposed plan (not approved)"
    TODOS = "Todo list"
    FAILING = "Failing"
    PASSED = "The latest check that passed"
    NOT_TO_REPEAT = "Already done"
    GIT = "Git now"
    PROMISES = "Dropped promises (no longer listed, and not recorded as done; a note, not an order)"
    DONE = "Recently done"
    DECISIONS = "Decisions"
    QUESTIONS = "Open questions"
    FILES = "Files"
    NOTES = "Other notes"
    OTHER_SESSIONS = "Other sessions"
    SECOND_TASK = "Another open task here (take it up only if the user means it)"
    FAULTS = "Faults in the transcript (see `continuity recover`)"
    TROUBLE = "Trouble in continuity itself (see `continuity status`)"
    READ_MORE = "Where to read more"
    TRAIL = "What happened last"


# A transcript may hold the briefing of an earlier release.
_FORMER_TITLES = (
    "Pending at the last compaction, by the client's summary",
    "The agent's last words",
    "Another open task of this branch (take it up only if the user means it)",
)


def without_briefings(text: str) -> str:
    """`text` without the lines of any briefing, whole or in part. All that stands beside stays."""
    if BRIEFING_TITLE not in text:
        return text
    titles = "|".join(map(re.escape, [*Title, *_FORMER_TITLES]))
    # Pasting may indent or quote each line, and may strip a blank one.
    line = r"\r?\n(?P=margin)"
    gap = r"(?:\r?\n[ \t>]*(?=\r?\n))*"
    item = rf"(?:{line}(?:- |>)|{gap}{line}  )[^\r\n]*"
    part = rf"{gap}{line}## (?:{titles})(?:{re.escape(CONTINUED)})? *(?![^\r\n])(?:{item})*"
    briefing = (
        rf"(?:(?<![^\n])|(?=#))(?P<margin>[ \t>]{{0,40}}){BRIEFING_TITLE}"
        rf"(?s:.{{0,600}}?){re.escape(BRIEFING_CAUTION)}(?:{part})*"
        rf"(?:{gap}{line}{LEFT_OUT}[^\r\n]*)?"
    )
    return re.sub(briefing, "", text).replace(BRIEFING_CLOSING, "")
