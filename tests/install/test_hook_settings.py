import json
import re

import pytest
from sandbox import CLIENTS, MORE_CLIENTS, Sandbox

FILES = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
THEIRS = {
    "theme": "sombre é",
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo theirs"}]}]},
}


@pytest.mark.parametrize("client", CLIENTS)
def test_installing_twice_and_removing_keeps_the_users_settings(box, client):
    original = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    path = box.write(FILES[client], original)
    box.run("hooks", "install", client, "--dry-run")
    assert path.read_text() == original
    assert ("review" in box.out("hooks", "install", client)) == (client == "codex")
    installed = path.read_text()
    assert "already" in box.out("hooks", "install", client)
    assert path.read_text() == installed
    assert "echo theirs" in installed
    assert "they answer" in box.out("status")
    assert [site["client"] for site in box.json("hooks", "show")] == [client]
    box.run("hooks", "remove")
    assert path.read_text() == original


@pytest.mark.parametrize("text", ["{oops", "[]", '{"hooks": {"SessionStart": 1}}'])
def test_a_malformed_file_is_left_alone(box, text):
    path = box.write(FILES["gemini"], text)
    assert "not changed" in box.refusal("hooks", "install", *CLIENTS)
    assert path.read_text() == text
    assert (box.root / FILES["claude"]).exists()


@pytest.mark.parametrize("client", MORE_CLIENTS)
@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_a_file_of_our_own_comes_and_goes(box, client, scope):
    box.run("init")
    before = set(box.root.iterdir()), box.git("status", "-s")
    box.run("hooks", "install", client, *scope)
    assert "already" in box.out("hooks", "install", client, *scope)
    assert "they answer" in box.out("status")
    assert box.git("status", "-s") == before[1]
    assert "PreToolUse" not in box.out("hooks", "show")
    box.run("init", "--keep-work")
    box.run("hooks", "install", client, *scope)
    (site,) = box.json("hooks", "show")
    assert "PreToolUse" in site["events"]
    box.run("hooks", "remove", *scope)
    assert set(box.root.iterdir()) == before[0]
    assert not (box.root / site["file"]).exists()


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_status_says_what_the_hooks_of_format_2_lack(box, scope):
    box.run("init", "--keep-work")
    box.run("hooks", "install", "claude", *scope)
    (site,) = box.json("hooks", "show")
    settings = json.loads((path := box.root / site["file"]).read_text())
    del settings["hooks"]["UserPromptSubmit"], settings["hooks"]["Stop"]
    path.write_text(json.dumps(settings))
    assert "would add a copy of uncommitted work at each turn's start" in box.out("status")
    box.run("hooks", "install", "claude", *scope)
    assert "would add" not in box.out("status")


def test_a_command_that_the_user_added_to_ours_is_never_deleted(box):
    box.run("hooks", "install", "claude")
    path = box.root / FILES["claude"]
    path.write_text(path.read_text().replace("|| true", "|| true; ./backup.sh", 1))
    for verb in "install", "remove":
        assert "has been edited" in box.refusal("hooks", verb, "claude")
    assert "backup.sh" in path.read_text()


def test_with_no_name_it_takes_the_clients_that_are_installed(box, home):
    (home / ".codex").mkdir()
    box.run("init", "--hooks")
    assert "codex" in [site["client"] for site in box.json("hooks", "show")]


def test_user_hooks_follow_the_clients_own_variable(box, place):
    box.run("hooks", "install", "claude", "--user", env={"CLAUDE_CONFIG_DIR": f"{place}/config"})
    assert "continuity-hook" in (place / "config/settings.json").read_text()
    assert not (box.root / "conductor").exists()


def test_without_our_program_a_hook_is_silent_and_status_says_so(box, home):
    box.run("hooks", "install", "codex")
    path = box.root / FILES["codex"]
    command = json.loads(path.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    moved = 'PATH="$PATH":/nowhere ' + command[command.index("continuity-hook codex") :]
    path.write_text(path.read_text().replace(json.dumps(command), json.dumps(moved)))
    bare = {"PATH": f"{home}/bin"}
    done = box.shell("/bin/sh", "-c", moved, env=bare)
    assert done.stdout + done.stderr == ""
    assert "does not answer" in box.out("status", env=bare, code=3)


def test_a_symlink_in_a_clone_cannot_lead_to_other_settings(box, place):
    outside = Sandbox(place / "outside")
    (box.root / ".claude").symlink_to(outside.root)
    assert "outside the project" in box.refusal("hooks", "install", "claude")
    assert not list(outside.root.iterdir())


def test_the_skill_comes_and_goes_with_the_hooks(box):
    shared, own = (box.root / f"{f}/skills/handoff/SKILL.md" for f in (".agents", ".claude"))
    box.write(own, "My own skill")
    box.run("hooks", "install", *CLIENTS)
    assert "continuity handoff" in shared.read_text()
    assert ".agents" not in box.git("status", "-s")
    flags = set(re.findall(r"--[a-z]+", shared.read_text()))
    assert flags <= set(re.findall(r"--[a-z]+", box.out("handoff", "--help")))
    box.run("hooks", "remove", "codex")
    assert shared.exists()
    box.run("hooks", "uninstall")
    assert not (box.root / ".agents").exists()
    assert own.read_text() == "My own skill"


def test_one_bad_settings_file_does_not_stop_the_others(box):
    box.write(".codex/hooks.json", "{oops")
    assert "hooks.json" in box.refusal("hooks", "install", "codex", "gemini")
    assert json.loads((box.root / ".gemini/settings.json").read_text())["hooks"]


def test_status_names_a_work_tree_without_hooks(box, place):
    box.run("hooks", "install", "claude")
    assert str(box.work_tree(place / "later", "topic").root) in box.out("status")
