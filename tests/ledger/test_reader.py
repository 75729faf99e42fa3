import json
import re
from random import Random

import pytest
from ledger_maker import CASES, handoff_of, make_ledger
from sandbox import ago

from handoff_tools.ledger.reader import read
from handoff_tools.ledger.templates import new_four_fields, new_ledger

SAVED_AS = {
    "as written": str,
    "crlf": lambda text: re.sub(r"\r?\n", "\r\n", text),
    "cr": lambda text: re.sub(r"\r?\n", "\r", text),
    "bom": lambda text: "\ufeff" + text.removeprefix("\ufeff"),
    "upper case": str.upper,
    "lower case": str.lower,
    "blank lines on top": lambda text: "\n\n" + text.removeprefix("\ufeff"),
    "trailing spaces": lambda text: re.sub(r"(\r?\n)", r"  \1", text),
}


@pytest.mark.parametrize("change", SAVED_AS)
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_reads_each_dialect(path, change):
    expected = json.loads(path.with_suffix(".json").read_text())
    text = path.read_bytes().decode()
    found = read(SAVED_AS[change](text)).as_dict()
    if expected.get("view_is_free"):  # only its quotation is pinned, by the briefing's tests
        assert json.dumps(found).lower() == json.dumps(read(text).as_dict()).lower()
        return
    assert (found["goal"] is None) == (expected["goal"] is None)
    assert (expected["goal"] or "").lower() in (found["goal"] or "").lower()
    for field in "done", "now", "next", "blocked", "time_sensitive", "questions":
        assert len(found[field]) == len(expected[field]), field
        for part, item in zip(expected[field], found[field], strict=True):
            assert part.lower() in item.lower()


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_handoff_reads_like_its_ledger(path):
    text = path.read_bytes().decode()
    assert read(handoff_of(text)).as_dict() == read(text).as_dict()


def test_random_ledgers_are_read_and_archived_whole():
    for seed in range(300):
        text, expected = make_ledger(Random(seed))
        fields, handoff = read(text).as_dict(), handoff_of(text)
        assert {f: [item.split()[0] for item in fields[f]] for f in expected} == expected, text
        assert set(re.findall(r"word\d+x", text)) <= set(re.findall(r"word\d+x", handoff)), text
        assert read(handoff).as_dict() == fields, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Next Steps\n----------\n- a\n", {"next": ["a"]}),
        ("## Next\nShip it\n---\n*footer*\n", {"next": ["Ship it"]}),
        ("## Goal: ship it\n\n## Done: backend\n- a\n", {"goal": "ship it", "done": ["a"]}),
        ("## Próximos pasos\n- a\n## PROXIMOS PASOS\n- b\n", {"next": ["a", "b"]}),
        ("## Next\n- Task: write it\n", {"next": ["Task: write it"], "goal": None}),
        ("## Next\n**Backend:**\n- a\n", {"next": ["a"]}),
        ("## Next\nRun this:\n```\nmake\n```\n", {"next": ["Run this:\n```\nmake\n```"]}),
        ("DONE\n- a\nNEXT\n• b\n", {"done": ["a"], "next": ["b"]}),
        ("## Blocked\n- No access to staging\n", {"blocked": ["No access to staging"]}),
        ("## Blocked\nNone at this time.\n", {"blocked": []}),
        ("## Progress\n✅ a\n🔄 b\n", {"done": ["a"], "now": ["b"]}),
        ("## Done / Next\n- a\n", {"done": [], "next": []}),
        ("Goal: x\nBranch: y\nOwner: z\n", {"goal": "x"}),
        ("---\n\n## Next\n- a\n\n---\n", {"next": ["a"]}),
        ("\n## Next\n    - a\n    - b\n", {"next": ["a", "b"]}),
    ],
)
def test_shapes(text, expected):
    found = read(text).as_dict()
    assert {field: found[field] for field in expected} == expected


def test_deep_nesting_hides_nothing_after_it():
    nest = "".join(f"{'  ' * depth}- level\n" for depth in range(300))
    state = read(f"## Done\n{nest}{'- ' * 5000}x\n{'>' * 5000}\n\n## Next\n- after\n")
    assert state.as_dict()["next"] == ["after"]


@pytest.mark.parametrize("yaml", ["a: " + "[" * 50_000, "a: *nowhere", "a: b: c"], ids=len)
def test_broken_frontmatter_is_reported_and_kept(yaml):
    text = f"---\n{yaml}\n---\n## Next\n- a\n"
    assert "not valid YAML" in read(text).problems[0]
    assert yaml in handoff_of(text)
    assert read(text).as_dict()["next"] == ["a"]


def test_yaml_aliases_do_not_multiply():
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    assert read(f"---\na0: &a0 x\n{levels}next: *a12\n---\n").items == []


@pytest.mark.parametrize("template", [new_ledger, new_four_fields])
def test_a_new_ledger_is_empty(template):
    assert read(template(ago())).is_empty


def test_pasted_spaces_and_colours_read_as_they_look():
    text = "## Next Steps\n- Ship it\n"
    for pasted in text.replace(" ", "\xa0"), text.replace("- Ship", "\x1b[32m- Ship\x1b[0m"):
        assert read(pasted).as_dict() == read(text).as_dict()
