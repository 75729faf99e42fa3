"""Damaged message arrays, judged by pairing rules that share no code with the repair."""

import copy
import json
import re
from itertools import count
from random import Random

import pytest

from handoff_tools import diagnose, repair


def anthropic(ids, said):
    thinking = {"type": "thinking", "thinking": "hm", "signature": "c2ln"}
    calls = [{"type": "tool_use", "id": id, "name": "run", "input": {"n": id}} for id in ids]
    results = [{"type": "tool_result", "tool_use_id": id, "content": f"out{id}"} for id in ids]
    return [
        {"role": "assistant", "content": [thinking, *calls]},
        {"role": "user", "content": [*results, {"type": "text", "text": said}]},
    ]


def chat(ids, said):
    calls = [{"id": id, "function": {"name": "run", "arguments": id}} for id in ids]
    return [
        {"role": "assistant", "content": None, "tool_calls": calls},
        *({"role": "tool", "tool_call_id": id, "content": f"out{id}"} for id in ids),
        {"role": "user", "content": said},
    ]


def responses(ids, said):
    return [
        {"type": "reasoning", "encrypted_content": "c2ln"},
        *({"type": "function_call", "call_id": id, "name": "run", "arguments": id} for id in ids),
        *({"type": "function_call_output", "call_id": id, "output": f"out{id}"} for id in ids),
        {"role": "user", "content": said},
    ]


def check_anthropic(messages):
    turns = []
    for message in messages:  # the API merges consecutive messages of one role
        content = message["content"]
        assert content
        if not turns or turns[-1][0] != message["role"]:
            turns.append((message["role"], []))
        turns[-1][1].extend(content if isinstance(content, list) else [{"type": "text"}])
    due = []
    for _, blocks in turns:
        answered = [block.get("tool_use_id") for block in blocks]
        assert set(answered[: len(due)]) == set(due)
        assert not any(answered[len(due) :])
        assert all(block["signature"] for block in blocks if block["type"] == "thinking")
        due = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert not due


def check_chat(messages):
    due = []
    for message in messages:
        if message["role"] == "tool":
            due.remove(message["tool_call_id"])
        else:
            assert not due
            due = [call["id"] for call in message.get("tool_calls", [])]
    assert not due


def check_responses(items):
    due = []
    for item, following in zip(items, [*items[1:], {}], strict=True):
        if item.get("type") == "function_call":
            due.append(item["call_id"])
        elif item.get("type") == "function_call_output":
            due.remove(item["call_id"])
        elif item.get("type") == "reasoning":
            is_output = following.get("type") in ("function_call", "reasoning")
            assert is_output or following.get("role") == "assistant"
    assert not due


FORMATS = {anthropic: check_anthropic, chat: check_chat, responses: check_responses}


def history(turn, random):
    numbers, messages = count(), [{"role": "user", "content": "saidfirst"}]
    for _ in range(random.randint(2, 4)):
        ids = [f"c{next(numbers)}x" for _ in range(random.randint(1, 3))]
        messages += turn(ids, f"said{next(numbers)}x")
    return json.loads(json.dumps([*messages, {"role": "assistant", "content": "Done."}]))


def damage(messages, random):
    position = random.randrange(1, len(messages))
    message = messages[position]
    blocks = message.get("content") if isinstance(message.get("content"), list) else []
    match random.randrange(6):
        case 0:
            del messages[position]
        case 1:
            messages.insert(random.randrange(1, len(messages)), messages.pop(position))
        case 2:
            messages.insert(position, copy.deepcopy(message))
        case 3:
            messages.insert(position, {"role": "user", "content": f"saidlate{position}x"})
        case 4 if len(blocks) > 1:
            random.shuffle(blocks)
            blocks.pop()
        case 5 if blocks and "signature" in blocks[0]:
            blocks[0]["signature"] = ""


def words(messages):
    return sorted(re.findall(r'"(said\w+)|\b(outc\d+x)', json.dumps(messages).replace("\\n", " ")))


@pytest.mark.parametrize("turn", FORMATS)
def test_a_repair_obeys_the_rules_loses_no_text_and_is_final(turn):
    for seed in range(600):
        random = Random(seed)
        messages = history(turn, random)
        assert repair(messages) == messages
        assert diagnose(messages) == []
        for _ in range(random.randint(1, 4)):
            damage(messages, random)
        original = copy.deepcopy(messages)
        repaired = repair(messages)
        FORMATS[turn](repaired)
        assert messages == original
        assert words(repaired) == words(messages)
        assert repair(repaired) == repaired
        assert any(finding.matters for finding in diagnose(messages)) == (repaired != messages)


def test_signed_thinking_stays_before_a_change_and_goes_after_it():
    first, second, third = (anthropic([id], "said") for id in "abc")
    repaired = repair([{"role": "user", "content": "go"}, *first, second[0], first[1], *third])
    assert repaired[1:3] == first
    assert repaired[3] == second[0]
    assert "signature" not in json.dumps(repaired[4:])


def test_a_leaked_tag_goes_and_its_text_stays():
    messages = [
        {"role": "user", "content": "<think>"},
        {"role": "assistant", "content": "<think>a"},
    ]
    assert [message["content"] for message in repair(messages)] == ["<think>", "a"]


@pytest.mark.parametrize(
    ("kind", "said", "answer"),
    [
        ("empty-content", [{"type": "text", "text": " "}], "Go on"),
        ("empty-content", "Hello", ""),
        ("bad-unicode", "half \ud83d", "Go on"),
        (
            "split-server-tool",
            [{"type": "web_search_tool_result", "tool_use_id": "s", "content": []}],
            "Go on",
        ),
        (
            "split-server-tool",
            [{"type": "server_tool_use", "id": "s", "input": {"query": "q"}}],
            "Go on",
        ),
        (
            "bad-call",
            [{"type": "tool_use", "id": "t", "name": "x" * 201, "input": {}}],
            [{"type": "tool_result", "tool_use_id": "t"}],
        ),
    ],
)
def test_malformed_parts_block_and_are_mended(kind, said, answer):
    turns = ("user", "Draw it"), ("assistant", said), ("user", answer)
    messages = [{"role": role, "content": content} for role, content in turns]
    assert [(finding.kind, finding.grade) for finding in diagnose(messages)] == [(kind, "blocks")]
    assert diagnose(mended := repair(messages)) == []
    assert repair(mended) == mended
