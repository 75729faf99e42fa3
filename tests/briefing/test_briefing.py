from random import Random

import pytest
from ledger_maker import CASES
from sandbox import ago, fake_token, section

from handoff_tools.briefing.layout import Part, lay_out
from handoff_tools.briefing.promises import dropped_promises
from handoff_tools.ledger.reader import read


def test_the_budget_and_the_urgent_head_hold_for_any_content():
    for seed in range(300):
        random = Random(seed)

        def items(name, random=random):
            fillers = ["x", "語", "🎯 ", "a\nb"]
            sizes = random.choices([1, 20, 300, 5000], k=random.choice([1, 3, 80]))
            return [f"{name}.{n} " + random.choice(fillers) * s for n, s in enumerate(sizes)]

        parts = [Part(f"Part {n}", items(f"item{n}"), is_urgent=n < 4) for n in range(12)]
        text = lay_out("From " + "é" * random.randint(0, 900), "`continuity show`", parts)
        assert len(text.encode()) <= 9000
        assert all(f"item{n}.0 ".encode() in text.encode()[:2000] for n in range(4))
        missing = sum(len(part.items) for part in parts) - text.count("\n- item")
        assert (f"Left out: {missing:,} more." in text) == bool(missing)


def test_the_next_action_and_blockers_lead_a_huge_ledger(box):
    done = "".join(f"- finished thing {n}\n" for n in range(3000))
    box.write("HANDOFF.md", f"## Already Did\n{done}## Blocked On\n- key\n## Next Action\nShip\n")
    text = box.out("load")
    assert len(text.encode()) <= 9000
    assert "`continuity show` shows everything" in text
    assert "- Ship" in text[:2000]
    assert "- key" in text[:2000]
    assert "thing 2999" in text


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_every_dialect_gives_a_briefing_with_content(box, path):
    box.write("HANDOFF.md", path.read_bytes())
    state, text = read(path.read_bytes().decode()), box.briefing()
    for item in state.as_dict()["next"][:1] + state.as_dict()["blocked"]:
        assert item.split("\n")[0] in text
    assert text.count("\n- ") + text.count("\n> ") > 1


def test_overdue_comes_first_and_an_ambiguous_date_stays_as_typed(box):
    for item, when in ("vague", "02/03/2020"), ("later", "2099-01-01"), ("late", "2020-01-01"):
        box.save(deadlines=[(item, when)])
    late, later, vague = section(box.briefing(), "Deadlines").splitlines()[1:]
    assert late.startswith("- **Overdue by")
    assert "2099-01-01): due in" in later
    assert vague == "- vague (by 02/03/2020)"


def test_tomorrow_counts_from_the_day_it_was_written(box):
    box.save(ago(days=4), deadlines=[("cert", "tomorrow")])
    box.snapshot(ago(days=4))
    box.save(done=["something else"])
    assert "Overdue" in box.briefing()


def test_only_a_blocker_that_has_stood_for_48_hours_is_flagged(box):
    box.save(ago(hours=50), blocked=["old key"], done=[f"step {n}" for n in range(25)])
    box.snapshot(ago(hours=50))
    box.save(blocked=["new key"])
    blockers = section(box.briefing(), "Blockers")
    assert "48 hours:** old key" in blockers
    assert "- new key" in blockers
    coaching = box.out("status")
    assert "48 hours: old key." in coaching
    assert "no next action" in coaching
    assert "--reset" in coaching


@pytest.mark.parametrize(
    ("after", "is_dropped"),
    [
        ("", True),
        ("## Next\n- Write the release notes", True),
        ("## Next\n- Migrate the billing API", True),
        ("## Done\n- Migrated the users table", False),
        ("## Now\n- users table migration (half way)", False),
        ("## Next\n- MIGRATE THE USERS TABLE.", False),
        ("## Dropped\n- Migrate the users table", False),
    ],
)
def test_a_promise_is_dropped_only_when_nothing_stands_for_it(after, is_dropped):
    before = read("## Next\n- Migrate the users table\n")
    assert dropped_promises([before], read(after)) == ["Migrate the users table"] * is_dropped


def test_finishing_one_promise_does_not_excuse_its_sibling():
    before = read("## Next\n- Deploy API to staging\n- Deploy API to production\n")
    one, both = "## Done\n- Deployed API to staging", " and production"
    assert dropped_promises([before], read(one)) == ["Deploy API to production"]
    assert dropped_promises([before], read(one + both)) == []


def test_a_dropped_promise_is_reported_until_it_is_closed(box):
    box.save(ago(hours=2), next=["Rotate keys", "Write docs", "Tag release"])
    box.hand_off(ago(hours=2))
    box.save(done=["Write docs"])
    box.ledger.write_text(box.ledger.read_text().replace("Rotate keys", "Call the bank"))
    assert section(box.briefing(), "Dropped promises").splitlines()[1:] == ["- Rotate keys"]
    box.save(drop=[("Rotate keys", None)])
    assert "Dropped promises" not in box.briefing()


def test_a_reset_or_another_branch_drops_no_promise(box):
    box.save(ago(hours=2), next=["Rotate keys"])
    box.snapshot(ago(hours=2))
    box.run("handoff", "--done", "Rotate keys", "--next", "Call the bank", "--reset")
    assert "Dropped promises" not in box.briefing()
    box.git("switch", "-qc", "other")
    box.ledger.write_text("## Next\n- Something else\n")
    assert "Dropped promises" not in box.briefing()


def test_drift_counts_the_users_commits_and_not_ours(box):
    box.run("handoff", "--next", "Edit `app.py`, then create new.py")
    assert "new commit" not in box.briefing()
    box.git("rm", "-q", "app.py")
    box.commit("lib.py", "")
    drift = section(box.briefing(), "Git now")
    assert "1 new commit," in drift
    assert drift.endswith("Named, but gone: `app.py`")


def test_drift_after_a_switch_or_a_rewrite(box):
    box.run("handoff", "--next", "Ship", "--share", "none")
    box.git("switch", "-qc", "other")
    assert "last written on the branch `main`" in box.briefing()
    box.git("switch", "-q", "main")
    box.git("commit", "-q", "--amend", "-m", "reworded")
    assert "history rewritten" in box.briefing()
    assert "new commit" not in box.briefing()


def test_loading_consumes_nothing_and_prints_no_secret_or_escape(box):
    box.write("HANDOFF.md", f"## Next Action\nUse {fake_token()} \x1b[31m[bold]now[/bold]\n")
    first = box.out("load")
    assert "Use [REDACTED] [bold]now[/bold]" in first
    assert box.out("load") == first
    assert box.git("status", "--porcelain") == "?? HANDOFF.md"
    assert not box.in_ref()


def test_with_nothing_recorded_it_only_points_to_the_log(box):
    assert "`continuity log`" in box.out("load")
    assert not (box.root / "conductor").exists()


def test_nothing_is_cut_while_room_is_unused(box):
    action = "Move the tables, " * 200 + "then stop."
    box.save(next=[action], done=[f"thing {n}" for n in range(30)], rules=["Mind it. " * 200])
    briefing = box.briefing()
    assert briefing.count("Move") == 200
    assert briefing.count("Mind it.") == 200
    assert "Left out" not in briefing
