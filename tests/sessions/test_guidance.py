import json

import pytest
from sandbox import CLIENTS

TIMEOUTS = {
    "claude": "Command timed out after 2m 0s",
    "codex": "command timed out after 10000 milliseconds",
    "gemini": "Command was automatically cancelled because it exceeded the timeout of 5 minutes",
}


@pytest.fixture
def ran(box):
    """Reports a shell command as its client would, and returns what the model is told."""
    box.project().prepare()

    def ran(client, output, command="make", failed=False, **more):
        payload = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": "t"}
        payload["tool_input"] = {"command": command}
        if client == "gemini":
            payload |= {"hook_event_name": "AfterTool", "tool_name": "run_shell_command"}
            payload["tool_response"] = {"llmContent": output + "\nExit Code: 1" * failed}
        elif client == "codex":  # only its transcript has the exit code
            item = {"type": "CommandExecution", "id": "t", "command": command}
            item |= {"exit_code": int(failed), "aggregated_output": output}
            record = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
            path = box.write("../rollout.jsonl", json.dumps(record) + "\n")
            payload |= {"tool_response": output, "transcript_path": str(path)}
        elif failed:
            payload |= {"hook_event_name": "PostToolUseFailure", "error": output}
        else:
            payload["tool_response"] = {"stdout": output}
        return box.hook(client, payload | more)

    return ran


@pytest.mark.parametrize("client", CLIENTS)
def test_a_timeout_is_named_and_the_word_alone_is_not(ran, client):
    assert ran(client, "test_timeout timed out", failed=True) == ""
    assert "call timed out. Its outcome is unknown" in ran(client, TIMEOUTS[client], failed=True)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_lost_result_is_named_and_an_empty_one_is_not(ran, client):
    assert ran(client, "") == ""
    assert "gave no result" in ran(client, "", tool_response=None)


@pytest.mark.parametrize("client", CLIENTS)
def test_the_third_identical_failure_saves_the_work_and_says_stop(box, ran, client):
    said = [ran(client, f"1 failed in 0.{n}s", failed=True) for n in range(4)]
    assert ["Stop retrying" in text for text in said] == [False, False, True, False]
    (handoff,) = box.handoffs()
    assert "status: interrupted" in handoff.read_text()
    assert handoff.name in said[2]


def test_a_test_that_fails_between_edits_is_ordinary_work(box, ran):
    for number in range(4):
        assert ran("claude", "1 failed", failed=True) == ran("claude", "", f"edit {number}") == ""
    assert not box.handoffs()


def test_neither_waiting_nor_a_new_prompt_is_a_retry(box, ran):
    for _ in range(3):
        assert ran("claude", "pending", "sleep 30; gh pr checks", failed=True) == ""
    for number in range(3):
        assert ran("claude", "1 failed", failed=True, prompt_id=f"p{number}") == ""


def test_the_handoff_of_a_stuck_session_is_short_and_holds_no_path(box, ran):
    for _ in range(3):
        ran("claude", "no", f"cd {box.root} && " + "true; " * 9000, failed=True)
    text = box.handoffs()[0].read_text()
    assert len(text) < 2000
    assert "cd . && true" in text


def test_a_huge_read(ran):
    assert "50,000 characters" in ran("claude", "x" * 50_000)


@pytest.mark.parametrize(("command", "loops"), [("ls", 1), ("sleep 5; git status", 0)])
def test_a_loop_is_named_once_and_polling_never(ran, command, loops):
    assert sum("This is a loop" in ran("claude", "same", command) for _ in range(6)) == loops


def test_a_brief_that_is_passed_down_is_a_loop_and_fanning_out_is_not(ran):
    def delegated(agent, brief):
        return ran("claude", "", tool_name="Agent", tool_input={"prompt": brief}, agent_id=agent)

    assert delegated("", "Review the parser") == delegated("", "Measure the start-up") == ""
    assert "delegation loop" in delegated("child", "Review the parser")


@pytest.mark.parametrize("model", ["claude-haiku-4-5", "claude-opus-4-6"])
@pytest.mark.parametrize(("tokens", "told"), [(130_000, 0), (146_000, 1)])
def test_a_full_context_is_named_once_and_before_the_compaction(box, ran, model, tokens, told):
    usage = {"model": model, "usage": {"input_tokens": tokens}}
    path = box.write("../t.jsonl", box.claude_rows([("assistant", "hello", usage)]))
    said = [ran("claude", f"{n}", transcript_path=str(path)) for n in range(2)]
    assert sum("73% full: 146,000 of 200,000 tokens" in text for text in said) == told
    assert sum(map(bool, said)) == told
