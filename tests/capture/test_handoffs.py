import os
import re
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import yaml
from sandbox import REF, Sandbox, ago


def front(path):
    return yaml.safe_load(path.read_text().split("---\n")[1])


def test_the_format(box):
    box.write("app.py", "changed")
    box.write("new/file.py", "")
    box.run("handoff", "--goal", "Ship", "--next", "a", "--next", "b", "--session-id", "0123")
    (path,) = box.handoffs()
    text = path.read_text()
    assert re.fullmatch(r"\d{4}(-\d\d){4}-manual\.md", path.name)
    assert re.match(
        r"---\ndate: \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\nsession_id: '0123'\n"
        r"trigger: manual\nstatus: complete\nbranch: main\n",
        text,
    )
    assert re.findall(r"(?m)^#+ (.*)", text) == [
        *("Session Handoff", "Summary", "Completed", "In Progress", "Blocked", "Next Steps"),
        *("Key Decisions", "Artifacts", "Modified", "Created", "Context for Next Session"),
        "Open Questions",
    ]
    for part in "Ship (2 next)", "## Blocked\n\nNone", "1. a\n2. b", "`app.py`", "`new/file.py`":
        assert part in text
    assert str(box.root) not in text
    assert box.git("ls-tree", "-r", "--name-only", REF) == f"{path.name[:7]}/{path.name}"
    assert box.on_branch() == [path.name]


@pytest.mark.parametrize(
    ("trigger", "status"),
    [("pre-compact", "handoff"), ("session-end", "complete"), ("stale", "interrupted")],
)
def test_handoff_always_writes_whatever_the_trigger(box, trigger, status):
    now = ago()
    names = [box.hand_off(now, trigger=trigger).written[0].name[17:] for _ in range(2)]
    assert names == [f"{trigger}.md", f"{trigger}-2.md"]
    assert {front(path)["status"] for path in box.handoffs()} == {status}


def test_a_name_in_the_ref_is_taken(box):
    now = ago()
    box.write("conductor/continuity.toml", 'share = "none"')
    box.hand_off(now).written[0].unlink()
    assert box.hand_off(now).written[0].name.endswith("manual-2.md")


def test_reset_empties_done_after_archiving_it(box):
    box.run("handoff", "--done", "old", "--next", "new", "--reset")
    assert "- old" in box.handoffs()[0].read_text()
    assert (box.json("show")["done"], box.json("show")["next"]) == ([], ["new"])


def test_parallel_handoffs_are_all_whole_and_committed(box):
    box.save(next=["go"])
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda n: box.run("handoff", "--summary", f"run {n}."), range(20)))
    texts = [path.read_text() for path in box.handoffs()]
    assert len({re.search(r"run \d+\.", text)[0] for text in texts}) == 20
    assert all(text.endswith("## Open Questions\n\nNone\n") for text in texts)
    assert box.in_ref() == box.on_branch() == [path.name for path in box.handoffs()]
    assert box.git("status", "--porcelain") == ""


def test_idle_is_free(box):
    start = ago(hours=24)
    box.save(start, next=["go"])
    box.snapshot(start)
    refs = box.git("for-each-ref")
    box.write("app.py", "a change in git alone is not news")
    for half_hours in range(1, 49):
        assert not box.snapshot(start + timedelta(minutes=30 * half_hours)).written
        if half_hours == 20:
            shutil.rmtree(box.root / "conductor/.cache")
            box.save(start + timedelta(hours=10))  # nor is a new stamp
    assert len(box.handoffs()) == 1
    assert box.git("for-each-ref") == refs
    assert "Nothing new" in box.out("snapshot")
    assert box.out("snapshot", "--quiet") == ""


def test_a_ledger_that_returns_to_earlier_content_is_archived_again(box):
    for step in "a", "b", "a":
        box.write(box.ledger, f"## Next\n- {step}\n")
        assert box.snapshot().written


def test_switching_branches_with_a_tracked_ledger_is_no_news(box):
    box.commit("HANDOFF.md", "## Next\n- a\n")
    box.snapshot()
    box.git("switch", "-qc", "other")
    box.commit("HANDOFF.md", "## Next\n- b\n")
    box.snapshot()
    box.git("switch", "-q", "main")
    assert not box.snapshot().written


def test_a_stale_ledger_is_reported_once_even_if_archived(box):
    box.save(ago(hours=25), next=["go"])
    box.hand_off(ago(hours=25))
    assert not box.snapshot(ago(hours=2)).written
    assert "stale" in box.out("status")
    assert "stale" in box.out("snapshot")
    box.run("handoff")
    box.run("snapshot")
    box.run("load")
    (stale,) = box.handoffs("stale")
    assert front(stale)["status"] == "interrupted"
    assert len(box.handoffs()) == 3


def test_load_archives_a_stale_ledger(box):
    box.save(ago(days=3), next=["go"])
    assert "stale, last active 3 days ago" in box.out("load")
    assert box.handoffs("stale")


def test_an_empty_ledger_is_never_stale(box):
    box.save(ago(days=3))
    assert not box.snapshot().written


def test_an_edit_that_forgets_the_stamp_counts(box):
    box.save(ago(hours=30), next=["go"])
    box.snapshot(ago(hours=29))
    box.write(box.ledger, box.ledger.read_text() + "- a question?\n")
    assert box.snapshot().written[0].name.endswith("scheduled.md")
    os.utime(box.ledger, (0, 0))
    assert not box.snapshot().written
    assert box.snapshot(ago(hours=-25)).written[0].name.endswith("stale.md")


@pytest.mark.parametrize(
    "top",
    [
        "---\nupdated: {:%Y-%m-%dT%H:%M:%S}.000Z\n---",
        "---\nUpdated: '{:%Y-%m-%d %H:%M} +0000'\nbroken: a: b\n---",
        "---\nupdated: 2020-01-01\nheartbeat: {:%Y-%m-%dT%H:%M:%S}Z\n---",
        "Last updated: {:%Y-%m-%d %H:%M:%S}",
        "**LAST UPDATED:** {:%B %d, %Y at %I:%M %p} UTC",
        "_Updated: {:%a, %d %b %Y %H:%M:%S} GMT_",
        "- Last updated: {:%Y/%m/%d %H:%M}",
    ],
)
@pytest.mark.parametrize(("hours", "trigger"), [(23, "scheduled"), (25, "stale")])
def test_stamps_in_any_spelling(box, top, hours, trigger):
    box.write(box.ledger, top.format(ago(hours=hours)) + "\n\n## Next\n- go\n")
    assert box.snapshot().written[0].name.endswith(f"{trigger}.md")


def test_a_time_with_no_zone_is_local(box):
    box.write(box.ledger, f"Last updated: {ago(hours=20):%Y-%m-%d %H:%M}\n## Next\n- go\n")
    box.run("snapshot", env={"TZ": "JST-9"})
    assert box.handoffs("stale")


def test_a_clock_that_jumps_causes_no_flood(box):
    box.save(next=["go"])
    box.snapshot()
    for minutes in 600, 570, 540:
        assert not box.snapshot(ago(minutes=minutes)).written
    box.save(ago(minutes=500), next=["again"])
    assert [len(box.snapshot(ago(minutes=m)).written) for m in (500, 470, 440)] == [1, 0, 0]


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ("---\nkey: [open\n---", "not valid YAML"),
        ("---\nupdated: 2025-13-45\n---", "not a possible date"),
        ("Last updated: 01/02/2026", "day first or month first"),
        ("Last updated: 2999-01-01", "in the future"),
    ],
)
def test_a_flawed_ledger_is_still_archived_whole(box, top, cause):
    box.write(box.ledger, f"{top}\n## Next\n- go\n")
    assert cause in box.refusal("snapshot", code=0)
    assert top.strip("-\n") in box.handoffs("scheduled")[0].read_text()


@pytest.mark.parametrize("command", ["handoff", "snapshot", "save", "show", "load"])
@pytest.mark.parametrize(
    ("content", "cause"), [(b"caf\xe9", "not UTF-8"), (b"x" * (2**21 + 1), "2 MiB")], ids=len
)
def test_an_unreadable_ledger(box, command, content, cause):
    box.write(box.ledger, content)
    assert cause in box.refusal(command)
    assert box.ledger.read_bytes() == content
    assert not box.handoffs()


@pytest.mark.parametrize(
    "setting",
    [
        *("share = ", "share = 'some'", "max_age_days = -1", "stale_after_hours = 'x'", "shar = 1"),
        *("redact = ['(']", "ledger = '../x.md'", "ledger = '.git/config'", "ledger = '.env'"),
    ],
)
def test_bad_settings(box, setting):
    box.write("conductor/continuity.toml", setting)
    assert box.refusal("handoff").startswith("error: ")
    assert not box.handoffs()


@pytest.mark.parametrize(
    "link", ["HANDOFF.md", "conductor", "conductor/sessions/archive", "conductor/.cache"]
)
def test_a_symlink_cannot_lead_out(box, place, link):
    secret = Sandbox(place / "outside").write("notes.md", "## Next\n- private\n")
    (box.root / link).parent.mkdir(parents=True, exist_ok=True)
    (box.root / link).symlink_to(secret if link.endswith(".md") else secret.parent)
    assert "outside" in box.refusal("handoff")
    assert list(secret.parent.iterdir()) == [secret]


def test_bad_usage(box):
    for args in ["handoff", "../x"], ["save", "--by", "x"], ["-C", "nowhere", "load"], ["nope"]:
        assert box.refusal(*args, code=2).startswith("error: ")
    assert "possible date" in box.refusal("save", "--due", "x", "--by", "2026-02-30")


def test_without_git_on_path_the_handoff_is_kept_and_committed_later(box):
    assert "git is not on PATH" in box.refusal(
        "handoff", "--summary", "Saved", code=3, env={"PATH": "/nowhere"}
    )
    assert "commit failed" in box.out("load")
    assert "commit failed" in box.out("status", code=3)
    box.run("snapshot")
    assert box.in_ref() == box.on_branch() == [box.handoffs()[0].name]
    box.run("status")


def test_a_disk_that_takes_no_more_damages_nothing(box):
    box.save(done=[f"item {n}" for n in range(30)])
    before = box.ledger.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    for command in ["save", "--done", "x"], ["handoff"]:
        quiet = {"PYTHONDONTWRITEBYTECODE": "1"}
        assert "disk space" in box.refusal(*command, preexec_fn=limit, env=quiet)
    assert box.ledger.read_bytes() == before
    assert list(box.archive.iterdir()) == []


def test_outside_git(place):
    folder = Sandbox(place / "plain")
    assert "not in a git repository" in folder.out("handoff", "--next", "go")
    assert "- go" in folder.out("load")
    assert len(folder.handoffs()) == 1


def test_the_project_is_found_from_below_and_with_dash_c(box, place):
    box.save(next=["go"])
    assert Sandbox(box.root / "src/deep").json("show")["next"] == ["go"]
    assert Sandbox(place).json("-C", box.root, "show")["next"] == ["go"]
    assert "no ledger" in Sandbox.repository(box.root / "vendored").refusal("show")


def test_init(box):
    assert "Would write" in box.out("init", "--dry-run")
    assert not (box.root / "conductor").exists()
    box.write("CONTINUITY.md", "Next: go\n")
    assert "--amend" in box.out("init")
    assert not box.ledger.exists()
    box.run("init", "--share", "none")
    assert box.project().share == "none"
    box.write("HANDOFF.md", "Next: other\n")
    assert "Two ledgers" in box.out("status")


def test_reading_commands_leave_a_new_project_alone(box):
    for command in (
        ["snapshot"],
        ["load"],
        ["status"],
        ["log"],
        ["search", "x"],
        ["artifact-cleanup"],
    ):
        box.run(*command)
    assert not (box.root / "conductor").exists()


def test_text_is_never_markup_or_an_escape(box):
    box.write(box.ledger, "## Goal\n[x] [/a/b] :b: \x1b]0;title\x07\x1b[2J" + " long" * 25)
    box.run("handoff")
    for command in ["show"], ["load"], ["log"], ["search", "title"]:
        assert "[/a/b] :b:" in (out := box.out(*command))
        assert "\x1b" not in out
