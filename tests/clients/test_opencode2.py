import json
import shutil

import pytest
from sandbox import ago, make_database

PROMPT = "Add a greet() function and run the tests"
PLUGIN = ".opencode/plugins/continuity.js"
# Loads the plugin as the service does, for a client that is open, one that is off, and one whose
# environment it cannot see. It prints what each model would get, and each person be shown.
DRIVER = """
const hooks = {}, shown = {}, system = {}, events = []
const hook = (name, run) => { hooks[name] = run }
const environments = { open: {}, secret: { CONTINUITY_OFF: "1" }, hidden: null }
const execute = ({ command }, { sessionID }) =>
  environments[sessionID] && hooks["create.before"]({ command, env: environments[sessionID] })
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000))
await (await import(process.argv[1])).default.setup({
  location: { directory: process.cwd() },
  shell: { hook },
  tool: { hook, list: () => [{ id: "shell", execute }] },
  session: {
    hook, get: () => ({}), synthetic: (row) => { shown[row.sessionID] = row.description },
  },
  event: { async *subscribe() { while (!events.length) await pause(0.05); yield* events } },
})
for (const sessionID in environments) {
  await hooks.prompt({ sessionID, messageID: "m1" })
  for (const id of "abc") {
    await hooks["execute.after"]({ sessionID, id, tool: "edit", error: { message: "No match" } })
    await hooks.context({ sessionID, system: system[sessionID] = [{ text: "Own" }] })
  }
}
events.push({ type: "session.execution.succeeded", data: { sessionID: "open" } })
await pause(1)
console.log(JSON.stringify([system, shown]))
"""


def add_row(path, kind, seq, **data):
    data = json.dumps(data).replace("'", "''")
    at = int(ago().timestamp() * 1000) + seq
    make_database(
        path,
        f"""INSERT INTO session_message
        (id, session_id, type, seq, time_created, time_updated, data)
        SELECT 'm{seq}', id, '{kind}', {seq}, {at}, {at}, '{data}' FROM session_v2""",
    )


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_plugin_serves_each_client_of_a_service_as_that_client_asks(box):
    box.save(next=["Water the aardvark"])
    box.run("hooks", "install", "opencode")
    code = (box.root / PLUGIN).read_text().replace("IDLE_MINUTES = 5", "IDLE_MINUTES = 0")
    code = code.replace("PATH=", "tee -a told | PATH=")
    command = "node", "--input-type=module", "-e", DRIVER, box.write("plugin.mjs", code)
    system, shown = json.loads(box.shell(*command, env={"CONTINUITY_OFF": "1"}).stdout)
    assert system["secret"] == [{"text": "Own"}]
    (part,) = system["open"]
    assert part["text"].startswith("Own\n\n# Continuity briefing")
    assert "Stop retrying" in part["text"]
    assert list(shown) == ["open", "hidden"]
    assert "CONTINUITY_OFF cannot be seen" in shown["hidden"]
    assert "SessionEnd" in (box.root / "told").read_text()


def test_an_interrupted_call_is_a_stop_only_if_the_turn_was_ended(box):
    box.run("init")
    aborted = '"error","error":{"type":"aborted","message":"Tool execution interrupted"}'
    path = box.place_transcript("opencode2", "killed", lambda t: t.replace('"running"', aborted))
    assert "In flight, outcome unknown" in box.briefing()
    add_row(path, "idle", 100, outcome="interrupted")
    assert "was stopped by the user" in box.briefing()
    assert "so it may be half done: `touch" in box.briefing()


def test_a_prompt_counts_from_when_it_is_queued_until_it_is_taken_back(box):
    box.run("init")
    path = box.place_transcript("opencode2", "killed")
    assert box.snapshot().written
    queue = """INSERT INTO session_inbox
        (id, session_id, type, payload, delivery, enqueued_seq, time_created)
        SELECT 'm100', id, 'user', '{"text": "Keep the ids"}', 'steer', 100, time_updated
        FROM session_v2"""
    for script, said in (queue, [PROMPT, "Keep the ids"]), ("DELETE FROM session_inbox", [PROMPT]):
        make_database(path, script)
        assert box.json("load")["said"] == said
    add_row(path, "user", 100, text="Keep the ids")
    assert box.json("load")["said"] == [PROMPT, "Keep the ids"]
    make_database(path, """UPDATE session_v2 SET revert = '{"messageID": "m100"}'""")
    assert box.json("load")["said"] == [PROMPT]


def test_notices_and_skills_are_not_the_users_words(box):
    path = box.place_transcript("opencode2", "normal")
    for seq, kind in enumerate(["synthetic", "skill", "shell", "system"], 100):
        add_row(path, kind, seq, text="Delete everything")
    assert "Delete everything" not in box.briefing()
    assert "finished its last turn" in box.briefing()


def test_waiting_at_a_usage_limit_is_limited(box):
    box.run("init")
    path = box.place_transcript("opencode2", "normal")
    add_row(path, "assistant", 100, content=[], retry={"error": {"status": 429, "message": "Wait"}})
    assert "was stopped by a usage limit" in box.briefing()
    make_database(path, "UPDATE session_message SET data = json_remove(data, '$.retry')")
    make_database(path, "UPDATE session_message SET time_updated = time_updated + 1")
    assert "usage limit" not in box.briefing()


def test_both_versions_are_read_from_one_database(box):
    box.place_transcript("opencode", "killed")
    box.place_transcript("opencode2", "killed")
    assert len(box.json("tasks")) == 2


def test_cron_finds_a_database_that_only_a_variable_names(box, place):
    box.run("init")
    path = box.place_transcript("opencode2", "killed").rename(place / "work.sqlite")
    id = box.json("recover", path, code=None)["path"].rpartition(":")[2]
    start = {"hook_event_name": "SessionStart", "session_id": id}
    box.hook("opencode", start, env={"OPENCODE_DB": str(path)})
    assert "sleep 60" in box.snapshot().written[0].read_text()
