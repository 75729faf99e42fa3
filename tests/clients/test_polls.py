"""A command that a client hands back while it runs gets its outcome from a later poll."""

import json

import pytest
from sandbox import ago, section


def codex(box, home, *payloads):
    meta = {"type": "session_meta", "payload": {"id": "one", "cwd": str(box.root)}}
    rows = [meta, {"type": "event_msg", "payload": {"type": "user_message", "message": "Ship"}}]
    for payload in payloads:
        rows.append({"type": "response_item" if "call" in payload["type"] else "event_msg"})
        rows[-1]["payload"] = payload
    lines = (json.dumps(row | {"timestamp": ago().isoformat()}) + "\n" for row in rows)
    box.write(home / ".codex/archived_sessions/one.jsonl", "".join(lines))


def call(id, name, output, **arguments):
    return [
        {"type": "function_call", "name": name, "call_id": id, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": id, "output": output},
    ]


def script(id, code, output):
    return [
        {"type": "custom_tool_call", "name": "exec", "call_id": id, "input": code},
        {"type": "custom_tool_call_output", "call_id": id, "output": output},
    ]


def running(printed=""):
    return f"Process running with session ID 42\nOutput:\n{printed}"


def exited(code, printed=""):
    return f"Process exited with code {code}\nOutput:\n{printed}"


@pytest.mark.parametrize("is_read_between", [False, True])
def test_codex_keeps_what_each_poll_has_printed(box, home, is_read_between):
    box.run("init")
    begun = call("a", "exec_command", running(), cmd="pytest")
    begun += call("b", "write_stdin", running("FAILED test_a.py::test_cap"), session_id=42)
    if is_read_between:
        codex(box, home, *begun)
        assert box.json("load")["in_flight"] == ["pytest"]
    codex(box, home, *begun, *call("c", "write_stdin", exited(1, "1 failed"), session_id=42))
    facts = box.json("load")
    assert facts["in_flight"] == []
    assert facts["failing"] == ["pytest\nFAILED test_a.py::test_cap\n1 failed"]
    assert "write_stdin" not in facts["briefing"]


def test_codex_polls_from_a_script(box, home):
    done = "Script completed\nOutput:\n"
    codex(
        box,
        home,
        *script("a", 'tools.exec_command({cmd: "git push"})', "Script running with cell ID 7"),
        *call("b", "wait", done + '{"session_id":42,"output":""}', cell_id="7"),
        *script("c", "tools.write_stdin({session_id: 42})", done + '{"exit_code":0,"output":"up"}'),
    )
    assert "Do not repeat: `git push`" in box.briefing()
    assert section(box.briefing(), "What happened").splitlines()[1:] == [
        "- Ran `git push`: ok → `up`"
    ]


def test_a_server_that_the_agent_has_stopped_did_not_fail(box, home):
    stop = call("b", "write_stdin", exited(130), session_id=42, chars="\x03")
    codex(box, home, *call("a", "exec_command", running(), cmd="./serve"), *stop)
    assert "`./serve`: stopped" in box.briefing()
    assert not box.json("load")["failing"]


def test_codex_edits_from_a_script(box, home):
    changes = {f"{box.root}/app.py": {"type": "update"}}
    codex(box, home, {"type": "patch_apply_end", "success": True, "changes": changes})
    assert "`app.py`" in section(box.briefing(), "Already done")


def test_copilot(box, home):
    def tool(id, name, text, **arguments):
        yield "tool.execution_start", {"toolCallId": id, "toolName": name, "arguments": arguments}
        result = {"toolCallId": id, "success": True, "result": {"content": text}}
        yield "tool.execution_complete", result

    still = "<command with shellId: 5 is still running after 30 seconds.>"
    rows = [
        ("session.start", {"sessionId": "one", "context": {"cwd": str(box.root)}}),
        *tool("a", "bash", still, command="pytest"),
        *tool("b", "read_bash", "8 passed\n<shellId: 5 completed with exit code 0>", shellId="5"),
    ]
    lines = "".join(json.dumps({"type": kind, "data": data}) + "\n" for kind, data in rows)
    box.write(home / ".copilot/session-state/one/events.jsonl", lines)
    assert "`pytest`: passed → `8 passed`" in box.briefing()
    assert not box.json("load")["in_flight"]


def test_a_pass_in_another_folder_leaves_a_failure_standing(box, home):
    failed = call("a", "exec_command", exited(1, "1 failed"), cmd="pytest", workdir=f"{box.root}/a")
    passed = call("b", "exec_command", exited(0, "1 passed"), cmd="pytest", workdir=f"{box.root}/b")
    codex(box, home, *failed, *passed)
    assert box.json("load")["failing"] == ["cd a && pytest\n1 failed"]
