"""A briefing is taken out of what a transcript gives, and the user's words beside it are not."""

import textwrap

import pytest
from story import Story, long_story

from handoff_tools.sessions.our_words import without_briefings

WORDS = "That is out of date.\n\n## My plan\n- Do NOT touch the kestrel tables"


@pytest.fixture
def briefing(box):
    box.save(goal="Tidy up", next=["Drop the old tables\n\nall of them"], blocked=["No key"])
    long_story(box)
    return box.briefing()


@pytest.mark.parametrize(
    "paste",
    [
        str,
        lambda text: textwrap.indent(text, "> ", lambda _: True),
        lambda text: textwrap.indent(text, "    "),
        lambda text: "\n".join(map(str.rstrip, text.split("\n"))),
        lambda text: text.replace("\n", "\r\n"),
    ],
    ids=["as it is", "quoted", "indented", "stripped", "crlf"],
)
def test_a_briefing_that_is_cut_at_any_line(briefing, paste):
    lines = briefing.split("\n")
    for end in range(3, len(lines)):
        pasted = paste("\n".join(lines[:end]))
        left = without_briefings(f"Look:\n{pasted}\n\n{WORDS}")
        assert left.replace(">", "").split() == f"Look: {WORDS}".split(), lines[end - 1]


def test_a_correction_straight_after_it_is_the_latest_request(box, briefing):
    pasted = "\n".join(briefing.split("\n")[:8])
    Story(box, 5).user(f"{pasted}\nDo NOT touch the kestrel tables.").call("Bash", command="ls")
    assert box.json("load")["said"] == ["Do NOT touch the kestrel tables."]


def test_talk_of_a_briefing_stays():
    assert without_briefings("Rename # Continuity briefing") == "Rename # Continuity briefing"
