"""Ledgers in other people's formats: what the briefing takes from them, and what it misses."""

import json
import os

import pytest
from ledger_maker import CASES, handoff_of
from sandbox import ago, section
from story import Story

from handoff_tools.briefing.promises import dropped_promises
from handoff_tools.handoffs.header import Header
from handoff_tools.handoffs.writing import Content, render
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.steps import steps_in

STEPS = {
    "## Sitzung 1\n### Nächste Schritte\n- Alt\n## Sitzung 2\n### Nächste Schritte\n- Neu": "Neu",
    "## Próximos pasos\n- ~~Migrar la tabla~~\n- Probar el filtro": "Probar el filtro",
    "## 下一步\n- ✅ 建立索引\n- 测试搜索": "测试搜索",
    "## Release checklist\n- [ ] Tag it\n## Next steps\n- Fix the crop": "Fix the crop",
    "## Next\nThere is nothing left to do.": None,
    "## Next\n- **[DONE 2026-03-02]** Sow\n- Weed → shipped in #4\n- Dig ✅ Done\n- Water": "Water",
    "## Next\n- Copy the hosts (done 2/5)\n- Water": "Copy the hosts (done 2/5)",
    "## Next\n- Upgrade it (fixed in 2.32)\n- Water": "Upgrade it (fixed in 2.32)",
    "## Next\n### Task A: Sow\n**Status:** Complete\n- Dig\n### Task B: Water": "Water",
    "## Next steps (all completed)\n- Sow": None,
    "## Next\n- Sow\n  - Status: done\n- Water": None,
    "## Next\n- Sow (cancelled)\n- Water": None,
    "## Next steps\n- Sow\n## Revised next steps\n- Water": "Water",
    "<details><summary>Older notes</summary>\n\n## Next\n- Sow\n\n</details>": None,
    "## Template for new entries\n### Next\n- A step": None,
    "## Next\n### Template\n- Fix the footer": "Fix the footer",
    "## Next\nNo further work is planned; the feature is complete.": None,
    "Some thoughts on the garden, in no order.": None,
}
# The step that was listed, the ledger afterwards, and whether the step is reported.
PROMISES = [
    ("Rotate the staging keys", "## Next\n- Paint the logo", True),
    ("Rotate the staging keys", "## Done\n- Rotated staging keys on Monday", False),
    ("Rotate the staging keys", "## Notes\nWe still rotate the staging keys.", False),
    ("T-12 rotate keys", "## Next\n- T-12 new credentials for both hosts", False),
    ("Maybe try a darker theme", "## Next\n- Paint the logo", False),
    ("Wait for CI", "## Next\n- Paint the logo", False),
    ("Run the tests", "## Next\n- Paint the logo", False),
]


@pytest.mark.parametrize(("text", "first"), STEPS.items())
def test_the_next_action_is_sure_or_absent(text, first):
    assert next(iter(steps_in(read(text))), None) == first


def test_every_open_item_reaches_the_briefing(box):
    for path in CASES:
        expected = json.loads(path.with_suffix(".json").read_text())
        (box.root / "HANDOFF.md").write_bytes(path.read_bytes())
        briefing = box.briefing()
        for field in "now", "next", "blocked", "time_sensitive", "questions":
            assert all(item in briefing for item in expected[field]), path.stem


@pytest.mark.parametrize(("step", "after", "is_reported"), PROMISES)
def test_only_a_real_promise_is_missed(step, after, is_reported):
    before = read(handoff_of(f"## Next\n- Sweep the floor\n- {step}\n"))
    missed = dropped_promises([before], read(f"{after}\n\n## Now\n- Sweep the floor\n"))
    assert missed == ([step] if is_reported else [])


def test_a_promise_that_leaves_a_foreign_ledger_is_briefed(box):
    box.write("HANDOFF.md", "## Next\n- Sweep the floor\n- Migrate the invoices\n")
    box.hand_off()
    box.write("HANDOFF.md", "## Now\n- Sweep the floor\n")
    assert box.json("load")["dropped_promises"] == ["Migrate the invoices"]


@pytest.mark.parametrize("item", ["\ufeff\ufeff Sow", "\ufeff \ufeffSow", "Use &lt;br> or <br>"])
def test_an_odd_item_reads_the_same_from_its_handoff(item):
    state = read(f"## Next\n- {item}\n## Decisions\n- {item}")
    handoff = render(Header(ago(), "id", "manual", "complete"), Content(state))
    assert read(handoff).as_dict() == state.as_dict()


def test_promises_folded_into_one_line_are_kept():
    before = read("## Next\n- Add a dark theme\n- Add keyboard shortcuts")
    assert not dropped_promises([before], read("## Next\n- Polish: dark theme, shortcuts"))


def test_a_foreign_ledger_is_quoted_and_gets_no_guessed_action(box):
    box.write("HANDOFF.md", "# Ferry\n\nNow: The layout is ready.\nNext: Copy the bundle.\n")
    facts = box.json("load")
    assert "quotation below" in section(facts["briefing"], "Next action")
    assert "layout" not in section(facts["briefing"], "Next action")
    assert "> Next: Copy the bundle." in facts["briefing"]
    assert facts["next_action"]


def test_nor_does_it_get_one_by_way_of_a_handoff(box, tmp_path):
    notes = "## Where things are\nXML is half done.<private>KESTREL</private>\n"
    box.write("HANDOFF.md", f"{notes}## TODO\n- Drop the table\n- Finish the parser\n")
    box.run("handoff")
    briefing = box.clone(tmp_path / "other").briefing()
    assert "Drop" not in section(briefing, "Next action")
    assert all(text in briefing for text in ("> 1. Drop the", "> 2. Finish the", "half done"))
    assert not any(text in briefing for text in ("KESTREL", "None", "Artifacts", "Session Handoff"))


def test_a_clone_is_told_the_summary_of_a_handoff_of_its_tracked_ledger(box, tmp_path):
    box.commit("HANDOFF.md", "## TODO\n- Deploy the queue\n")
    box.run("handoff", "--summary", "Cancelled: do not deploy")
    assert "Cancelled: do not deploy" in box.clone(tmp_path / "other").briefing()


def test_later_words_of_the_user_come_before_a_quoted_ledger(box):
    path = box.write("HANDOFF.md", "## TODO\n- Deploy the queue\n")
    os.utime(path, (ago(hours=3).timestamp(),) * 2)
    Story(box).user("Scrap the queue").edit("Gemfile")
    assert "their words below come first" in section(box.briefing(), "Next action")


@pytest.mark.parametrize(
    "text", ["# Notes\n## NEXT\n- Ship", "## Already Did\n- Sow\n## Next Action\nShip"]
)
def test_a_ledger_with_some_of_our_headings_is_not_foreign(box, text):
    box.write("HANDOFF.md", text)
    assert section(box.briefing(), "Next action").splitlines() == ["Next action", "- Ship"]
    assert "own words" not in box.briefing()


def test_gaps_and_the_end_outlast_reference_text(box):
    modules = [f"## Module {n}\n" + f"- Function {n} reads a sensor.\n" * 30 for n in range(30)]
    modules.insert(15, "## Known gaps\n### Rain\n- The gauge counts twice.\n")
    box.write("HANDOFF.md", "".join(modules) + "## Tuesday\nThe cable is cut.\n")
    assert "counts twice" in box.briefing()
    assert "cable is cut" in box.briefing()


def test_words_after_last_updated_are_no_trouble(box):
    box.write("HANDOFF.md", "**Last Updated**: Session 12 (after the rebuild)\n## Next\n- Sort\n")
    assert "Trouble" not in box.briefing()


@pytest.mark.parametrize("start", ["## Next\n\n", "Next: "])
def test_save_keeps_a_sentence_that_says_more_than_none(box, start):
    ledger = box.write("HANDOFF.md", f"{start}Branch archived. No pending work.\n")
    box.run("save", "--next", "Tag the release")
    assert "Branch archived." in ledger.read_text()
    assert box.json("show")["next"] == ["Tag the release"]
