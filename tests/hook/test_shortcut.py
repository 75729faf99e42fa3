"""The shortcut must never change what an agent is told, or what is remembered."""

import json
import sys
import time
from random import Random

import pytest
from sandbox import BIN, call, files_in, result

from handoff_tools.clients.claude import reader
from handoff_tools.hook import shortcut
from handoff_tools.kept_work import watch
from handoff_tools.project import handovers, opt_out
from handoff_tools.project.opt_out import key_of
from handoff_tools.sessions import tracker

FULL_HOOK = {"CONTINUITY_OFF": "0"}  # not off, but the shortcut leaves that to the full hook


class Session:
    def __init__(self, box, id="s1", env=None):
        self.box, self.id, self.env = box, id, env
        self.turn = self.calls = 0
        self.transcript = box.write(f"../{id}.jsonl", "")
        self.add(("user", "Go"))
        box.hook("claude", {"hook_event_name": "SessionStart", "session_id": id})

    def add(self, *turns):
        with self.transcript.open("a") as file:
            file.write(self.box.claude_rows(turns))

    def payload(self, command, output="fine", tokens=1000, **more):
        self.calls += 1
        id = f"t{self.calls}"
        message = {"usage": {"input_tokens": tokens}, "model": "claude-haiku"}
        message["stop_reason"] = "tool_use"
        self.add((*call(id, command=command), message), result(id))
        payload = {
            "hook_event_name": "PostToolUse",
            "session_id": self.id,
            "cwd": str(self.box.root),
            "prompt_id": str(self.turn),
            "transcript_path": str(self.transcript),
            "tool_name": "Bash",
            "tool_use_id": id,
            "tool_input": {"command": command, "description": id},
        }
        if "error" in more:
            return payload | {"hook_event_name": "PostToolUseFailure"} | more
        return payload | {"tool_response": {"stdout": output, "durationMs": self.calls}} | more

    def run(self, *args, **more):
        said = self.box.hook("claude", self.payload(*args, **more), env=self.env)
        return said.partition("Your work is saved")[0]

    def imports(self, *args, **more):
        command = sys.executable, "-X", "importtime", BIN / "continuity-hook", "claude"
        stdin = json.dumps(self.payload(*args, **more))
        return set(self.box.shell(*command, stdin=stdin, env=self.env).stderr.split())

    def takes_shortcut(self, *args, **more):
        return "handoff_tools.hook.respond" not in self.imports(*args, **more)


@pytest.fixture
def box(box):
    box.project().prepare()
    return box


def test_it_imports_almost_nothing(box):
    session = Session(box)
    assert not session.takes_shortcut("first")
    imports = session.imports("second")
    assert not {"typing", "contextlib", "signal"} & imports
    assert len([name for name in imports if name.startswith("handoff_tools")]) == 6


def test_it_works_below_the_root_and_not_for_ever(box):
    below = str(box.write("src/a.py", "").parent)
    session = Session(box)
    taken = [session.takes_shortcut(f"step {n}", cwd=below) for n in range(23)]
    assert taken == [False, *[True] * 20, False, True]


def test_its_copies_of_facts_are_true():
    assert set(reader.EDITORS) < set(shortcut._EDITING_OR_DELEGATING)
    assert all(mark.startswith("[Tool ") for mark in reader._LOST)
    assert list(shortcut._TOKENS) == reader._TOKEN_KEYS
    assert shortcut.LONGEST_ANSWER == tracker._LARGE_RESULT


@pytest.mark.parametrize("seed", range(4))
def test_any_session_is_told_the_same_with_it_and_without(box, seed):
    def story(session):
        random = Random(seed)
        told = []
        while len(told) < 45:
            command = random.choice(["make", "ls", "cat a", "cat b"])
            odd = random.choice(
                [
                    *[{}] * 8,
                    {"error": "Exit code 1"},
                    {"error": "Command timed out after 2m"},
                    {"tool_response": None},
                    {"output": "x" * 40_001},
                    {"tokens": random.choice([130_000, 143_999, 144_000])},
                    {"agent_id": "helper"},
                ]
            )
            if random.random() < 0.15:
                session.add(call(f"lost{len(told)}"), ("user", "Go on"))
                session.turn += random.random() < 0.5
            for _ in range(random.choice([1, 1, 1, 2, 3, 5])):
                output = {"output": f"done\n{random.random():.2f}s"}
                told.append(session.run(command, **output | odd))
        return told

    with_it = story(Session(box, "with"))
    assert with_it == story(control := Session(box, "without", FULL_HOOK))
    assert not any(control.takes_shortcut(command) for command in ("one", "two", "three"))
    assert len(set(with_it)) > 2


def test_a_loop_whose_first_call_took_it_is_named_at_the_fifth(box):
    session = Session(box)
    session.run("other")
    assert session.takes_shortcut("make", "in 0.1s")
    said = [session.run("make", f"in 0.{n}s") for n in range(2, 6)]
    assert ["This is a loop" in text for text in said] == [False, False, False, True]


def test_a_loop_is_named_although_each_output_is_saved_under_a_new_name(box):
    session = Session(box)
    session.run("other")
    answers = ({"stdout": "1", "persistedOutputPath": f"/out/{name}.txt"} for name in "vwxyz")
    said = [session.run("seq 9000", tool_response=answer) for answer in answers]
    assert "This is a loop" in said[-1]


def test_answers_that_differ_only_beyond_ascii_are_no_loop(box):
    session = Session(box)
    session.run("other")
    assert session.takes_shortcut("make", "все")
    assert not any(session.run("make", "два") for _ in range(4))


@pytest.mark.parametrize("stop", [None, "end_turn"])
def test_a_call_that_the_end_of_a_turn_has_left_behind_is_named(box, stop):
    session = Session(box)
    session.run("first")
    session.add((*call("lost"), {"stop_reason": "tool_use"}))
    session.add(("assistant", [{"type": "text", "text": "Done."}], {"stop_reason": stop}))
    assert "gave no result" in session.run("second")


def test_a_session_that_is_turned_off_leaves_no_more_trace(box):
    session = Session(box)
    session.run("first")
    opt_out.note(str(box.root), box.project().tree, key_of("s1"))
    before = files_in(box.root / "conductor")
    session.run("second")
    assert files_in(box.root / "conductor") == before


@pytest.mark.parametrize("name", [".{}.tmp", "{}"])
def test_it_writes_through_no_symlink(box, home, name):
    session = Session(box)
    session.run("first")
    (memory,) = box.root.glob("conductor/.cache/hooks/*.json")
    notes = box.write(home / "notes.json", before := memory.read_text())
    link = memory.with_name(name.format(memory.name))
    link.unlink(missing_ok=True)
    link.symlink_to(notes)
    assert session.takes_shortcut("second") is (link != memory)
    assert notes.read_text() == before


def test_hooks_in_both_settings_count_a_call_once(box):
    session = Session(box)
    session.run("other")
    payloads = [session.payload("make") for _ in range(5)]
    said = [box.hook("claude", each, *flags) for each in payloads for flags in ([], ["--user"])]
    assert [number for number, text in enumerate(said) if text] == [8]


def test_it_notes_when_the_call_ended(box):
    session = Session(box)
    session.run("first")
    before = time.time()
    assert session.takes_shortcut("second")
    assert watch.load(box.project().work_tree_memory).quiet_since[key_of("s1")] > before


def test_word_of_a_move_comes_with_the_next_call(box):
    session = Session(box)
    session.run("first")
    moved = handovers.Handover(task_id="abc", client="codex")
    handovers.leave_word(box.project().memory, "s1", moved)
    assert "moved this task" in session.run("second")


def test_a_failure_is_cleared_by_the_next_call(box):
    session = Session(box)
    session.run("first")
    box.hook("claude", {"hook_event_name": "PostToolUse"})
    box.run("status", code=3)
    session.run("second")
    box.run("status")


@pytest.mark.parametrize("damage", ["", "[]", '{"terms": 3}', '{"terms": {}, "claims": []}'])
def test_a_damaged_memory_leaves_it_to_the_full_hook(box, damage):
    session = Session(box)
    session.run("first")
    (memory,) = box.root.glob("conductor/.cache/hooks/*.json")
    memory.write_text(damage)
    assert not session.takes_shortcut("second")
    assert session.takes_shortcut("third")
