"""The user's words stand in one order, once, and their rules outlive the chatter."""

from random import Random

import pytest
from sandbox import section
from story import Story

from handoff_tools.sessions.standing_rules import condensed

RULES = [
    "From here on, ask me before you start any deployment.",
    "Don't push to main.",
    "本番のデータは絶対に消さないで。",
]


def filler(sentences):
    return " ".join(f"The report has a column {n} with a total." for n in range(sentences))


def test_queued_words_keep_their_order_when_they_are_sent(box):
    story = Story(box).user("Tidy the reports").queue("Drop the table").queue("ignore that")
    story.reply("Tidied.").user("Drop the table")
    order = ["Tidy the reports", "Drop the table", "ignore that"]
    assert box.json("load")["said"] == order
    story.reply("Shall I?").user("ignore that")
    listed = section(box.briefing(), "What the user said").splitlines()[1:]
    assert listed == [f"- #{n} “{words}”" for n, words in enumerate(order, 1)]


def test_words_that_a_later_session_says_again_are_its_latest(box):
    Story(box).user("Run the import").edit("a.py").reply("Done.").user("Now undo it").reply("Ok.")
    Story(box, 30).user("continue").reply("With what?").user("Run the import")
    assert box.json("load")["next_action"] == "Run the import"


def test_a_long_request_is_given_once_and_whole(box):
    request = f"Move the plugins. {filler(100)}"
    Story(box).user(request).call("Bash", command="ls")
    assert request in box.briefing()
    assert box.briefing().count("column 50 ") == 1


def test_an_earlier_reply_is_not_called_what_a_prompt_answered(box):
    Story(box).user("Explain the cache").reply("It has three layers.").user("Fix login").run("ls")
    assert "layers" not in section(box.briefing(), "Next action")
    assert "layers" in section(box.briefing(), "What happened last")


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_outlives_a_long_message_and_a_long_session(box, rule):
    story = Story(box).user("Begin")
    for n in range(130):
        middle = f"{filler(150)} {rule} {filler(150)}" if n == 20 else filler(3)
        story.user(f"Rework chapter {n}, but not its title. {middle}").reply("Reworked.")
    assert rule in box.briefing()


def test_a_condensed_text_fits_and_keeps_its_rule_and_its_start():
    for seed in range(200):
        random = Random(seed)
        rule = random.choice(RULES)
        text = f"Start. {filler(random.randint(0, 99))} {rule} {filler(random.randint(0, 99))}"
        limit = random.randint(150, 3000)
        short = condensed(text, limit)
        assert len(short) <= limit, seed
        assert rule in short, seed
        assert short.startswith("Start."), seed


def test_another_agents_request_is_shown_as_that(box):
    Story(box).user('<teammate-message teammate_id="lead">\nAdd Welsh.\n</teammate-message>')
    facts = box.json("load")
    assert "not from the user: “Add Welsh.”" in section(facts["briefing"], "Next action")
    assert facts["said"] == []


@pytest.mark.parametrize("tag", ["dark-mode", "system_prompt", "use-hook"])
def test_a_tag_in_a_sentence_is_the_users(box, tag):
    words = f"Add a <{tag}> element. Never push to main."
    Story(box).user(words)
    assert box.json("load")["said"] == [words]


def test_a_component_that_is_named_like_a_notice_is_the_users(box):
    words = 'This breaks:\n<toast-notification type="error" />\nNever touch the API.'
    Story(box).user(words)
    assert box.json("load")["said"] == [words]


def test_words_that_were_withdrawn_stay_when_they_are_said_again_later(box):
    story = Story(box).user("Fix it").queue("Use tabs").queue("Ignore that").reply("Fixed.")
    story.user("Thanks").reply("Welcome.").user("Use tabs")
    assert box.json("load")["said"] == ["Fix it", "Use tabs", "Ignore that", "Thanks", "Use tabs"]
