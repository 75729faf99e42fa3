"""Native Windows is played by its `sys.platform`, and by the lack of `fcntl`."""

import sys

import pytest
from sandbox import BIN

AS_ON_WINDOWS = """
import runpy, sys
sys.platform, sys.modules["fcntl"] = "win32", None
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (["continuity", "init"], 1),
        (["continuity", "--help"], 1),
        (["artifact-cleanup"], 1),
        (["artifact-index"], 1),
        (["artifact-query", "x"], 1),
        (["continuity-hook", "claude"], 0),
    ],
)
def test_each_program_says_in_one_line_to_use_wsl(box, command, code):
    program, *words = command
    done = box.shell(sys.executable, "-c", AS_ON_WINDOWS, BIN / program, *words, code=code)
    (line,) = done.stderr.splitlines()
    assert "WSL" in line
    assert not done.stdout
