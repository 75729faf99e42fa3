import os
import shutil
import time

import pytest
from sandbox import BIN, Sandbox

# Stands in for the machine's own, which no test may touch.
CRONTAB = """#!/bin/sh
case $1 in
  -l) [ -f "$HOME/crontab" ] || { echo "no crontab for user" >&2; exit 1; }; cat "$HOME/crontab" ;;
  -) cat > "$HOME/crontab" ;;
esac
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    (home / "bin").mkdir(parents=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[maintenance]\nauto = false\n"
    )
    (home / "bin/crontab").write_text(CRONTAB)
    (home / "bin/crontab").chmod(0o755)
    for tool in "git", "node":
        if found := shutil.which(tool):
            (home / "bin" / tool).symlink_to(found)
    for name in list(os.environ):
        if name.startswith(("GIT_", "CLAUDE", "CODEX", "GEMINI", "XDG_", "PYTHONDONTWRITE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/bin:{BIN}:/usr/bin:/bin")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    return home


@pytest.fixture
def place(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def box(place):
    return Sandbox.repository(place / "project")
