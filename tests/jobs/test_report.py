from sandbox import ago
from story import Story


def test_a_report_tells_each_item_once_and_no_conversation(box):
    box.save(ago(days=9), done=["Old work"], next=["Ship <b>it</b>", "Write docs"])
    box.snapshot(ago(days=9))
    Story(box).user("a private aside").todos(secret_todo="completed").reply("Done.")
    for hours, edits in (5, {"done": ["Write docs"]}), (4, {"decisions": [("Use TOML", "plain")]}):
        box.save(ago(hours=hours), **edits)
        box.snapshot(ago(hours=hours))
    box.run("save", "--blocked", "No key")
    assert box.out("report", "--since", "1d").split("\n\n") == [
        *("## Done", "- Write docs", "## Decided", "- Use TOML — plain"),
        *("## Open", r"- Ship \<b>it\</b>", "## Blocked", "- No key\n"),
    ]
    earlier = box.out("report", "--until", "2d", "--everywhere")
    assert "Old work" in earlier
    assert "TOML" not in earlier
    assert "secret" not in box.out("report")


def test_items_that_begin_alike_are_different_items(box):
    box.run("save", "--done", "API — add auth", "--done", "API — add paging")
    box.run("save", "--next", "API — write the docs", "--blocked", "API — waiting for the key")
    box.run("handoff", "--decision", "API — use REST", "--decision", "API — version it")
    assert [line for line in box.out("report").split("\n") if line.startswith("- ")] == [
        *("- API — add auth", "- API — add paging", "- API — use REST", "- API — version it"),
        *("- API — write the docs", "- API — waiting for the key"),
    ]
