import json
from datetime import UTC, datetime
from random import Random

import pytest
from sandbox import CLIENTS, SAMPLES, call, result

from handoff_tools import ContinuityError
from handoff_tools.jobs.recover import recover

LATER = datetime(2100, 1, 1, tzinfo=UTC)
ASK, REPLY = ("user", "Fix it"), ("assistant", "Done.")


def thinking(signature):
    return "assistant", [{"type": "thinking", "thinking": "", "signature": signature}]


def refusal(text):
    return "assistant", text, {}, {"isApiErrorMessage": True}


def used(tokens):
    return "assistant", "Hm.", {"model": "claude-haiku-4-5", "usage": {"input_tokens": tokens}}


def repeated(command):
    return [row for id in "abcde" for row in (call(id, command=command), result(id))]


TIMED_OUT = result("a", "Command timed out after 2m", is_error=True)
TOO_LONG = refusal("prompt is too long: 210000 tokens > 200000 maximum")
COMPACTION = "system", "", {}, {"subtype": "compact_boundary", "parentUuid": None}
FAULTS = [
    ("missing-result", "advice", 2, [ASK, call("a"), ASK, REPLY]),
    ("orphan-result", "advice", 2, [ASK, result("a"), REPLY]),
    ("interrupted", "advice", 3, [ASK, call("a"), result("a")]),
    ("tool-timeout", "advice", 3, [ASK, call("a"), TIMED_OUT, REPLY]),
    ("thinking-tags", "advice", 2, [ASK, ("assistant", "<thinking>Now I see")]),
    ("thinking-rejected", "advice", 2, [ASK, thinking(""), REPLY]),
    ("thinking-rejected", "blocks", 2, [ASK, refusal("Invalid `signature` in `thinking` block")]),
    ("context-overflow", "blocks", 2, [ASK, TOO_LONG]),
    ("context-overflow", "advice", 2, [ASK, used(190_000)]),
    ("large-result", "advice", 3, [ASK, call("a"), result("a", "x" * 40_001), REPLY]),
    ("delegation-loop", "advice", 11, [ASK, *repeated("ls"), REPLY]),
    ("broken-chain", "loses-history", 3, [ASK, REPLY, (*ASK, {}, {"parentUuid": "gone"}), REPLY]),
]
PICTURE = [{"type": "image", "source": {"data": "x" * 50_000}}]
LOOK_ALIKES = {
    "call on an abandoned branch": [ASK, call("a"), (*REPLY, {}, {"parentUuid": "u0"})],
    "parallel result off the chain": [
        *(ASK, call("a"), call("b"), (*result("a"), {}, {"parentUuid": "u1"})),
        *((*result("b"), {}, {"parentUuid": "u2"}), REPLY),
    ],
    "empty result": [ASK, call("a"), result("a", ""), REPLY],
    "interrupt, then more work": [ASK, ("user", "[Request interrupted by user]"), ASK, REPLY],
    "the word timeout": [ASK, call("a"), result("a", "timeout=3 timed out", is_error=True), REPLY],
    "timeout, then success": [ASK, call("a"), TIMED_OUT, call("b"), result("b"), REPLY],
    "balanced or quoted tags": [ASK, ("assistant", "<thinking>a</thinking> Use `<think>`.")],
    "tags from the user": [("user", "<thinking>"), REPLY],
    "signed, empty thinking": [ASK, thinking("c2ln"), REPLY],
    "refusal, then success": [ASK, TOO_LONG, ASK, REPLY],
    "usage before a compaction": [ASK, used(190_000), COMPACTION, ASK, REPLY],
    "a larger window than the name suggests": [ASK, used(300_000)],
    "a picture": [ASK, call("a"), result("a", PICTURE), REPLY],
    "polling": [ASK, *repeated("sleep 5"), REPLY],
    "no parent before any turn": [(*ASK, {}, {"parentUuid": "gone"}), REPLY],
    "a line separator in a string": [("user", "a\u2028b"), REPLY],
}


def findings(box, text):
    return recover(box.project(), str(box.write("t.jsonl", text)), None, LATER).findings


@pytest.mark.parametrize(("kind", "grade", "line", "turns"), FAULTS)
def test_each_fault_is_found_at_its_line(box, kind, grade, line, turns):
    found = findings(box, box.claude_rows(turns))
    assert [(f.grade, f.line) for f in found if f.kind == kind] == [(grade, line)]
    assert {f.kind for f in found} <= {kind, "interrupted"}
    assert all(f.next_step for f in found)


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_healthy_look_alike_is_no_finding(box, name):
    assert findings(box, box.claude_rows(LOOK_ALIKES[name])) == []


def test_a_live_transcript_may_end_in_a_call_or_in_half_a_line(box):
    rows = box.claude_rows([ASK, (*call("a"), {}, {"timestamp": LATER.isoformat()})])
    assert [finding.kind for finding in findings(box, rows + '{"type": "us')] == ["interrupted"]


@pytest.mark.parametrize("scenario", ["normal", "compacted", "killed-resumed"])
@pytest.mark.parametrize("client", CLIENTS)
def test_healthy_samples_give_nothing_above_advice(box, client, scenario):
    box.place_transcript(client, scenario)
    report = box.json("recover")
    assert report["format"] == client
    assert {f["grade"] for f in report["findings"]} <= {"advice"}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_transcript_cut_anywhere_gives_findings_or_a_message(box, client):
    data, random = (SAMPLES / client / "normal/transcript.jsonl").read_bytes(), Random(1)
    for size in [0, 1, *random.sample(range(len(data)), 60)]:
        try:
            assert not any(finding.matters for finding in findings(box, data[:size]))
        except ContinuityError as error:
            assert "Name a transcript" in str(error)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"hello",
        b'[{"type": "a"}]',
        b'[{"role": "model", "parts": []}]',
        b"\x89PNG\0",
        b"[1]",
        b"{}",
        b"[" * 10**5,
    ],
)
def test_what_is_no_transcript_gets_one_line(box, content):
    assert box.refusal("recover", box.write("t", content)).startswith("error: ")


def test_a_broken_transcript_is_repaired_into_a_new_file(box):
    turns = [ASK, thinking("c2ln"), REPLY, (*ASK, {}, {"parentUuid": "gone"}), thinking("c2ln")]
    rows = box.claude_rows([*turns, REPLY, ASK, REPLY]).splitlines(keepends=True)
    broken = "".join([*rows[:6], rows[6].rstrip(), rows[7]])
    path = box.place_transcript("claude", "normal", lambda _: broken)
    kinds = [finding["kind"] for finding in box.json("recover", code=3)["findings"]]
    assert kinds == ["broken-chain", "damaged-line"]
    assert "broken-chain" in box.briefing()
    assert "claude --resume" in box.out("recover", "--repair", "out.jsonl")
    out = (box.root / "out.jsonl").read_text().splitlines(keepends=True)
    assert out[:3] == rows[:3]
    assert path.read_text() == broken
    parents = [json.loads(line)["parentUuid"] for line in out]
    assert parents == [None, "u0", "u1", "u2", "u3", "u5", "u6"]
    assert "never overwrites" in box.refusal("recover", "--repair", "out.jsonl")
    assert "No copy" in box.out("recover", "out.jsonl", "--repair", "again.jsonl")


def test_the_text_of_a_torn_line_is_set_aside_in_the_copy(box):
    rows = box.claude_rows([ASK, REPLY, ("user", "Keep this"), REPLY]).splitlines(keepends=True)
    box.write("t.jsonl", "".join([*rows[:2], rows[2][:-3] + "\n", rows[3]]))
    box.run("recover", "t.jsonl", "--repair", "out.jsonl")
    out = list(map(json.loads, (box.root / "out.jsonl").read_text().splitlines()))
    assert "Keep this" in out[2]["text"]
    assert out[3]["parentUuid"] == "u1"


def test_an_output_whose_call_the_provider_holds_is_no_orphan(box):
    request = {"input": [{"type": "function_call_output", "call_id": "a", "output": "42"}]}
    box.run("recover", box.write("alone.json", json.dumps(request)), code=3)
    box.run("recover", box.write("on.json", json.dumps(request | {"previous_response_id": "r"})))


def test_a_request_is_repaired_with_its_other_keys(box):
    messages = [{"role": role, "content": content} for role, content in (ASK, call("a"))]
    box.write("request.json", json.dumps({"model": "m", "messages": messages}))
    assert box.json("recover", "request.json", code=3)["findings"][0]["grade"] == "blocks"
    box.run("recover", "request.json", "--repair", "out.json")
    out = json.loads((box.root / "out.json").read_text())
    assert out["model"] == "m"
    assert "unknown" in out["messages"][2]["content"][0]["content"]


@pytest.mark.parametrize(
    ("error", "prompts", "blocks"),
    [
        ("400 Image was too large", 2, True),
        ("Something new", 3, True),
        ("Something new", 1, False),
        ("529 Overloaded", 3, False),
    ],
)
def test_a_refusal_at_every_prompt_blocks_whatever_its_wording(box, error, prompts, blocks):
    found = findings(box, box.claude_rows([ASK, REPLY, *[ASK, refusal(error)] * prompts]))
    assert any(finding.grade == "blocks" for finding in found) == blocks


def test_a_cleared_context_is_no_broken_chain(box):
    cleared = "progress", "", {}, {"parentUuid": None, "data": {"hookName": "SessionStart:clear"}}
    assert findings(box, box.claude_rows([ASK, REPLY, cleared, ASK, REPLY])) == []
