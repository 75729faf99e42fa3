"""Without /proc, Claude Code notes a process's start as `ps` gives it."""

import os

import pytest

from handoff_tools.clients import claude


@pytest.mark.parametrize(
    ("started", "process"),
    [("Fri Jan  2 09:00:00 2026", "running"), ("Thu Jan  1 09:00:00 2026", "unknown")],
)
def test_a_process_is_known_by_its_start(box, home, monkeypatch, started, process):
    def no_proc(path):
        raise FileNotFoundError(path)

    script = '#!/bin/sh\n[ "$TZ $LC_ALL" = "UTC C" ] && echo "Fri Jan  2 09:00:00 2026   "\n'
    box.write(home / "bin/ps", script).chmod(0o755)
    monkeypatch.setattr(claude, "open", no_proc, raising=False)
    assert claude._process({"pid": os.getpid(), "procStart": started}) == process
