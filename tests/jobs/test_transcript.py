"""`continuity transcript` gives a whole task."""

import re
import shutil

import pytest
from sandbox import ALL_CLIENTS, ago
from story import Story

from handoff_tools.tasks.ids import id_of_session


def all_pages(box, *words):
    """The whole text in order of time, by following each page's pointer."""
    pages = [box.out("transcript", *words)]
    while pointer := re.search(r"What came before: `continuity (.*)`", pages[-1]):
        pages.append(box.out(*pointer[1].split()))
    assert all(len(page.encode()) <= 9000 for page in pages)
    return "".join(reversed(pages))


def steps(story, numbers):
    for n in numbers:
        story.model(f"Finding {n}.").run(f"./step {n}", "done")
    return story


@pytest.mark.parametrize("client", ALL_CLIENTS)
def test_every_client_gives_the_same_story(box, client):
    box.place_transcript(client, "normal")
    text = box.out("transcript")
    facts = ["- User: (#1", "Edited: `greet.py`", "failed → `1 failed: test_greet`", "still fails"]
    assert sorted(facts, key=text.index) == facts
    assert text.count("exit 3`") == 1


def test_pages_hold_all_that_a_briefing_has_let_go_of(box):
    first = steps(Story(box).user("Migrate").approve("# The plan"), range(300)).compact("- More")
    first.model("語" * 9000 + " and the end of it.")
    steps(Story(box, 30).user("continue"), range(300, 310))
    assert "Finding 7." not in box.briefing()
    assert "Finding 309." in box.out("transcript")
    text = all_pages(box, first.id)
    assert re.findall(r"Finding (\d+)", text) == list(map(str, range(310)))
    assert text.count("語") == 9000
    assert text.index("Migrate") < text.index("# The plan") < text.index("- More")


def test_find_gives_the_entries_that_hold_a_text(box):
    steps(Story(box).user("Migrate"), range(300))
    assert box.out("transcript", "--find", "FINDING 7.").endswith("\n\n- Agent: Finding 7.\n")
    assert len(re.findall(r"- Ran ", all_pages(box, "--find", "./step"))) == 300
    assert box.out("transcript", "--find", "kestrel").startswith("No entry")


def test_where_the_transcript_is_gone_the_handoffs_are_pieced_together(box, home):
    box.run("init")
    story = Story(box).user("Migrate")
    for part in range(5):
        steps(story, range(40 * part, 40 * part + 40))
        assert box.snapshot(ago(minutes=10 - part)).written
    shutil.rmtree(home / ".claude")
    text = all_pages(box)
    assert "what handoffs stored" in text
    assert re.findall(r"\./step (\d+)", text) == list(map(str, range(200)))


def test_the_command_that_a_clones_briefing_names_works_there(box, place):
    steps(Story(box).user("Migrate"), range(3))
    box.run("handoff", "--from-session")
    clone = box.clone(place / "clone")
    command = re.search(r"`continuity (transcript .*?)`", clone.briefing())[1]
    assert "Finding 2." in clone.out(*command.split())


def test_bad_input_is_named_with_what_there_is(box):
    assert "No session is on record" in box.refusal("transcript")
    one, two = Story(box).user("Cap fees"), Story(box, 30).user("Rename the logger")
    for name in "nonsense", "session-":
        error = box.refusal("transcript", name)
        assert f"{id_of_session(one.id)} “Cap fees”" in error
        assert f"{id_of_session(two.id)} “Rename the logger”" in error
    assert "1 page" in box.refusal("transcript", "--page", "2")


def test_find_gives_the_part_of_a_long_message_that_holds_the_text(box):
    Story(box).user("Go").model(" ".join(f"Module m{n} is as it should be." for n in range(900)))
    assert "page 1 of 1" in (text := box.out("transcript", "--find", "m210 "))
    assert "m210 is" in text
