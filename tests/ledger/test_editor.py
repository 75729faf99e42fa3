from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from ledger_maker import AWKWARD, CASES, handoff_of, make_ledger
from sandbox import ago, fake_token

from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.stamp import refreshed
from handoff_tools.ledger.templates import new_four_fields, new_ledger
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.system.text import split_lines

LISTS = [Field.DONE, Field.NOW, Field.NEXT, Field.BLOCKED, Field.QUESTIONS, Field.DECISIONS]


def lost_lines(before, after):
    """The lines of `before` that `after` does not have, byte for byte and in order."""
    new, position, lost = split_lines(after + "\n"), 0, []
    for line in split_lines(before):
        later = range(position, len(new))
        found = next((n for n in later if new[n].startswith(line)), None)
        lost += [line] * (found is None)
        position = position if found is None else found + 1
    return lost


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_adding_to_any_dialect_changes_only_a_placeholder(path):
    text = path.read_bytes().decode()
    for field in LISTS:
        editor = Editor(text)
        editor.add(field, "a new item", first=field is Field.NEXT)
        items = read(editor.text).texts(field)
        assert items.pop(0 if field is Field.NEXT else items.index("a new item")) == "a new item"
        assert items == read(text).texts(field)
        empty = [split_lines(text)[each.lines.start] for each in read(text).placeholders]
        assert set(lost_lines(text, editor.text)) <= set(empty)
        assert ("\r\n" in text) == (editor.text.count("\r\n") == editor.text.count("\n"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_every_open_item_of_any_dialect_can_be_finished(path):
    editor = Editor(path.read_bytes().decode())
    done, open_items = editor.state.texts(Field.DONE), editor.state.texts(*LISTS[1:5])
    for item in open_items:
        assert editor.move(item, Field.DONE)
    assert sorted(read(editor.text).texts(*LISTS[:5])) == sorted(done + open_items)
    assert read(editor.text).texts(*LISTS[1:5]) == []


def test_an_awkward_item_stays_one_item_and_changes_no_other_line():
    for seed in range(400):
        random = Random(seed)
        text, field, item = make_ledger(random)[0], random.choice(LISTS), random.choice(AWKWARD)
        editor, expected = Editor(text), read(text).as_dict()
        editor.add(field, item)
        expected[field.name.lower()].append(item)
        assert read(refreshed(editor.text, ago())).as_dict() == expected, (text, item)
        assert read(handoff_of(editor.text)).as_dict() == expected, (text, item)
        assert lost_lines(text, editor.text) == []


@pytest.mark.parametrize("item", AWKWARD)
@pytest.mark.parametrize("template", [new_ledger, new_four_fields])
def test_awkward_items_in_our_own_ledgers(template, item):
    editor = Editor(template(ago()))
    for field in [Field.GOAL, *LISTS]:
        editor.add(field, item)
        assert read(refreshed(editor.text, ago(days=1))).texts(field) == [item]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("**Done:**\n* a\n", "**Done:**\n* a\n* new\n"),
        ("## Done\n1. a\n", "## Done\n1. a\n2. new\n"),
        ("## Done\n- [x] a", "## Done\n- [x] a\n- [x] new\n"),
        ("- Done: a\n- Next: new\n", "- Done: a\n- Done: new\n- Next: (none)\n"),
        ("## Progress\n- [ ] new\n- [ ] b\n", "## Progress\n- [x] new\n- [ ] b\n"),
        ("**Done: a**\n", "**Done: a**\n**Done: new**\n"),
        (
            "## II. Done\n- a\n## 三、下一步\n- new\n",
            "## II. Done\n- a\n- new\n## 三、下一步\n- (none)\n",
        ),
        (
            "| # | Task | Status | Who |\n|-|-|-|-|\n| 1 | a | Done | |\n| 2 | new | Todo | |\n",
            "| # | Task | Status | Who |\n|-|-|-|-|\n| 1 | a | Done | |\n| 2 | new | Done |  |\n",
        ),
        ("[Next]\n- a\n", "[Next]\n- a\n\n[Done]\n- new\n"),
        ("Notes\n```\nopen\n", "Notes\n```\nopen\n```\n\n## Done\n- new\n"),
        ("## Next\n- new tests\n## Done\n", "## Next\n- new tests\n## Done\n- new\n"),
        (
            "| Task | Status |\n|-|-|\n| a | Done |\n",
            "| Task | Status |\n|-|-|\n| a | Done |\n| new | Done |\n",
        ),
    ],
)
def test_edits_follow_the_style_of_the_file(before, after):
    editor = Editor(before)
    editor.move("new", Field.DONE)
    assert editor.text == after


def test_save_flags(box):
    box.run("save", "--goal", "Ship", "--next", "a", "--next", "b", "--blocked", "key")
    box.run("save", "--next", "c", "--now", "A", "--question", "why?", "--goal", "Ship it")
    box.run("save", "--due", "cert", "--by", "Friday", "--decision", "CSV", "--because", "small")
    box.run("save", "--due", "cert", "--by", "Monday", "--decision", "CSV", "--because", "small")
    box.run("save", "--done", "key", "--done", "key", "--drop", "b")
    state = box.json("show")
    assert state.pop("decisions")[0].startswith("CSV — small")
    assert len(state) == 8
    assert state == {
        "goal": "Ship it",
        "done": ["key"],
        "now": ["a"],
        "next": ["c"],
        "blocked": [],
        "time_sensitive": ["cert (by Monday)"],
        "questions": ["why?"],
        "dropped": ["b"],
    }


def test_repeated_deadlines_and_decisions_are_all_kept(box):
    box.run("save", "--due", "a", "--by", "Friday", "--due", "b", "--by", "Monday")
    box.run("save", "--decision", "c", "--decision", "d")
    assert "for each" in box.refusal("save", "--due", "e", "--due", "f", "--by", "Friday", code=2)
    state = box.json("show")
    assert state["time_sensitive"] == ["a (by Friday)", "b (by Monday)"]
    assert [text[0] for text in state["decisions"]] == ["c", "d"]


def test_save_adopts_a_root_ledger_and_refreshes_its_stamp(box):
    path = box.write("HANDOFF.md", "# H\r\nLast updated: 4 March 2020\r\n## Already Did\r\n- a\r\n")
    path.chmod(0o640)
    box.save(at=(now := ago()), done=["b"])
    stamp = f"{now:%Y-%m-%dT%H:%M:%SZ}"
    expected = f"# H\r\nLast updated: {stamp}\r\n## Already Did\r\n- a\r\n- b\r\n"
    assert path.read_bytes().decode() == expected
    assert path.stat().st_mode & 0o777 == 0o640
    assert not box.ledger.exists()


def test_a_line_about_an_update_is_no_stamp():
    assert refreshed("Updated: the README\n", ago()) == "Updated: the README\n"


def test_save_stores_no_secret(box):
    assert "REDACTED" in box.run("save", "--done", f"used {fake_token()}").stderr
    assert fake_token() not in box.ledger.read_text()


def test_parallel_saves_lose_nothing(box):
    items = [f"item {n}" for n in range(20)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda item: box.run("save", "--done", item), items))
    assert sorted(box.json("show")["done"]) == sorted(items)
