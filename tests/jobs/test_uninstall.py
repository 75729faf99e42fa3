import os
import shutil

import pytest
from sandbox import CLIENTS, Sandbox, files_in


@pytest.mark.parametrize(
    "settings",
    ["", "{}", '{ "hooks": {} }\n', '// ours\r\n{\r\n\t"hooks": {"SessionStart": []} /* x */\r\n}'],
)
def test_uninstall_leaves_the_crontab_and_settings_as_they_were(box, home, place, settings):
    box.write(home / "crontab", "MAILTO=me\n5 4 * * * backup\n")
    box.commit(".gemini/settings.json", settings)
    tree, folders = box.work_tree(place / "tree", "topic"), (home / ".claude", box.root / ".gemini")
    before = files_in(*folders), (home / "crontab").read_bytes()
    assert "Installed in your crontab" in box.out("init", "--cron", "--keep-work")
    box.run("hooks", "install", *CLIENTS)
    box.run("hooks", "install", "claude", "--user")
    assert (tree.root / ".codex/hooks.json").exists()
    assert tree.git("status", "-s") == ""
    box.run("handoff", "--next", "Stay")
    box.run("uninstall", "--everywhere")
    assert (files_in(*folders), (home / "crontab").read_bytes()) == before
    assert sorted(os.listdir(tree.root)) == [".gemini", ".git", "app.py"]
    assert box.handoffs()
    assert box.ledger.exists()
    assert not (box.root / "conductor/.cache").exists()


def test_a_deleted_project_can_be_taken_out(box, home, place):
    box.run("init", "--cron")
    shutil.rmtree(box.root)
    Sandbox(place).run("-C", box.root, "schedule", "remove")
    Sandbox(place).run("uninstall", "-C", box.root)
    assert (home / "crontab").read_text() == ""
    assert Sandbox(place).json("board") == []
