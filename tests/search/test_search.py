import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from sandbox import Sandbox, ago

INDEX = "conductor/.cache/artifact-index.db"
TEXTS = [
    "rotate the refresh-token",
    "refresh the cached token",
    "edit src/auth.ts",
    "we can't deploy",
    "port it to C++",
    "port it to C",
    "修复登录问题",
    'a lone " quote',
    "Café menu",
]


def foreign(box, name, text, front="date: 2026-01-10T10:00:00Z"):
    return box.write(box.archive / name, f"---\n{front}\n---\n\n## Summary\n\n{text}\n")


def found(box, *words):
    return sorted(hit["summary"] for hit in box.json("search", *words))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["refresh-token"], [0]),
        (["tokens"], [0, 1]),
        (["token", "REFRESH"], [0, 1]),
        (['"cached token"'], [1]),
        (['"token cached"'], []),
        (["src/auth.ts"], [2]),
        (["can't"], [3]),
        (["C++"], [4]),
        (["登录"], [6]),
        (['"'], [7]),
        (["cafe"], [8]),
        (["NOT", "(", "text:*"], []),
    ],
)
def test_words_are_taken_as_typed(box, words, expected):
    for number, text in enumerate(TEXTS):
        foreign(box, f"2026-01-10-10-0{number}-manual.md", text)
    assert found(box, *words) == sorted(TEXTS[number] for number in expected)


def test_near_copies_fold_into_the_newest(box):
    box.save(ago(hours=9), goal="Migrate the billing tables to the new zebra schema this week")
    for hours in range(8, 0, -1):
        box.save(ago(hours=hours), done=[f"table{hours}"])
        box.snapshot(ago(hours=hours))
    (hit,) = box.json("search", "zebra")
    assert (hit["name"], hit["similar"]) == (box.handoffs()[-1].name, 7)
    assert "**zebra**" in hit["snippet"]
    assert len(box.json("search", "zebra", "--all")) == 8


def test_the_index_follows_new_edited_and_deleted_files(box):
    path = foreign(box, "2026-01-10-10-00-manual.md", "alpha")
    assert found(box, "alpha") == ["alpha"]
    foreign(box, path.name, "gamma")
    assert (found(box, "alpha"), found(box, "gamma")) == ([], ["gamma"])
    path.unlink()
    assert found(box, "gamma") == []


@pytest.mark.parametrize(
    "damage", ["garbage", "cut", "PRAGMA user_version = 0", "DROP TABLE texts"]
)
def test_a_damaged_or_foreign_index_is_rebuilt(box, damage):
    foreign(box, "2026-01-10-10-00-manual.md", "alpha")
    box.run("artifact-index")
    if " " in damage:
        with closing(sqlite3.connect(box.root / INDEX)) as db:
            db.executescript(damage)
    else:
        box.write(INDEX, (box.root / INDEX).read_bytes()[:5000] if damage == "cut" else b"x" * 9000)
    assert "**alpha**" in box.out("artifact-query", "alpha")


def test_verify_finds_an_index_that_says_something_else(box):
    foreign(box, "2026-01-10-10-00-manual.md", "alpha")
    assert box.run("artifact-index", "--verify").stderr == ""
    with closing(sqlite3.connect(box.root / INDEX)) as db:
        db.executescript("UPDATE texts SET text = 'other'")
    assert "rebuilt" in box.run("artifact-index", "--verify").stderr
    assert found(box, "alpha") == ["alpha"]


def test_one_unreadable_handoff_is_reported_and_skipped(box):
    foreign(box, "2026-01-10-10-00-manual.md", "alpha")
    box.write(box.archive / "2026-01-11-10-00-manual.md", b"alpha \xff")
    done = box.run("search", "alpha")
    assert "2026-01-10" in done.stdout
    assert "2026-01-11-10-00-manual.md is not UTF-8" in done.stderr


def test_other_tools_handoffs_are_read_and_a_readme_is_not(box):
    foreign(box, "2026-01-10-10-00-track-complete.md", "one", "timestamp: 2026-01-12T08:00:00Z")
    box.write(box.archive / "2026-01-11T09-30-00-manual.md", "# Notes\n\n## Next\n- two\n")
    box.write(box.archive / "README.md", "About this folder")
    assert [(hit["date"], hit["trigger"]) for hit in box.json("log")] == [
        ("2026-01-12T08:00:00Z", "track-complete"),
        ("2026-01-11T09:30:00Z", "manual"),
    ]
    assert box.json("show", "2026-01-11")["next"] == ["two"]
    assert "- two" in box.out("load", "2026-01-11")
    assert "matches 2 handoffs" in box.refusal("show", "2026-01")
    assert "No handoff is named" in box.refusal("restore", "1999")


def test_filters(box):
    box.hand_off(ago(days=9), summary="old word")
    box.git("switch", "-qc", "topic")
    box.hand_off(ago(days=1), summary="new word", trigger="milestone")
    for command in ["log"], ["search", "word"]:
        for flag in ("--since", "7d"), ("--trigger", "milestone"), ("--branch", "topic"):
            assert [hit["summary"] for hit in box.json(*command, *flag)] == ["new word"]
        assert len(box.json(*command, "--limit", "1")) == 1
    assert "2026-01-15" in box.refusal("log", "--since", "02/03/2026", code=2)


def test_a_pruned_handoff_is_found_without_the_cache_and_restored_byte_for_byte(box):
    path = box.hand_off(ago(days=40), summary="aardvark").written[0]
    content = path.read_bytes()
    box.run("artifact-cleanup")
    shutil.rmtree(box.root / "conductor/.cache")
    assert not path.exists()
    assert "pruned" in box.out("search", "aardvark")
    assert "aardvark" in box.out("show", path.name[:10])
    assert not path.exists()
    box.run("restore", path.stem)
    box.run("snapshot")
    assert path.read_bytes() == content
    assert not box.json("log")[0]["pruned"]
    assert box.git("status", "--porcelain") == ""
    assert box.on_branch() == []


def test_work_trees_are_briefed_apart_and_searched_together(box, place):
    box.save(next=["apple"])
    tree = box.work_tree(place / "tree", "topic")
    tree.save(next=["banana"])
    box.run("snapshot")
    assert "banana" not in box.briefing()
    assert "apple" not in tree.briefing()
    assert "apple" not in box.work_tree(place / "new", "fresh").briefing()
    assert len(tree.json("search", "apple")) == 1
    box.git("worktree", "remove", "--force", tree.root)
    box.git("branch", "-D", "topic")
    box.git("reflog", "expire", "--expire=now", "--all")
    box.git("gc", "-q", "--prune=now")
    (hit,) = box.json("search", "banana")
    assert box.json("show", hit["name"])["next"] == ["banana"]


def test_two_projects_in_one_repository_stay_apart(box):
    api, web = Sandbox(box.root / "api"), Sandbox(box.root / "web")
    for project, word in (api, "apple"), (web, "banana"):
        project.archive.mkdir(parents=True)
        project.run("handoff", "--next", word)
    api.run("artifact-cleanup", "--max-age", "0")
    assert len(web.handoffs()) == len(api.json("log")) == len(api.json("search", "apple")) == 1
    assert api.json("search", "banana") == []
    assert "apple" not in web.briefing()


def test_search_matches_across_unicode_forms(box):
    box.run("handoff", "--summary", "テ\u3099ータ \u1109\u1165\u11af\u1100\u1168")
    assert box.json("search", "データ")
    assert box.json("search", "설계")


@pytest.mark.parametrize(
    ("sabotage", "cause"),
    [
        ("sys.modules['_sqlite3'] = None", "without SQLite"),
        ("import sqlite3; sqlite3.sqlite_version_info = 3, 26, 0", "need 3.27"),
    ],
)
def test_an_old_or_missing_sqlite_is_named(box, sabotage, cause):
    box.run("handoff")
    program = f"import sys; {sabotage}; from handoff_tools.cli import continuity; continuity()"
    assert cause in box.shell(sys.executable, "-c", program, "log", code=1).stderr
    assert cause in box.shell(sys.executable, "-c", program, "status").stdout
    box.shell(sys.executable, "-c", program, "--help")


def test_search_finds_beginnings_sections_the_ledger_and_other_projects(box, place):
    box.run("handoff", "--next", "Move jwtVerify.ts to Kubernetes")
    assert "in Next Steps" in box.out("search", "kube")
    assert "ledger matches" in box.out("search", "jwt")
    (hit,) = Sandbox(place / "anywhere").json("search", "jwt", "--everywhere")
    assert hit["project"] == str(box.root)
