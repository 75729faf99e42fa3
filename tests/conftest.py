import os
import sys
import time
from unittest.mock import patch

import pytest
from sandbox import ROOT, Sandbox, environment_in

RELEASE = "05267f9"  # of format 2


@pytest.fixture(autouse=True)
def home(place):
    with patch.dict(os.environ, environment_in(place / "home"), clear=True):
        time.tzset()
        yield place / "home"


@pytest.fixture
def place(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def box(place):
    return Sandbox.repository(place / "project")


@pytest.fixture
def origin(box, place):
    box.git("clone", "-q", "--bare", ".", place / "origin.git")
    return Sandbox(place / "origin.git")


@pytest.fixture
def older(place):
    """Runs that release's `continuity`, taken from this repository's history."""
    source = Sandbox(place / "release")
    if Sandbox(ROOT).shell("git", "cat-file", "-e", RELEASE, code=None).returncode:
        pytest.skip(f"this clone lacks the commit {RELEASE}")
    source.shell("sh", "-ec", f'git -C "$0" archive {RELEASE} handoff_tools | tar x', ROOT)
    program = (
        f"import sys; sys.path.insert(0, {str(source.root)!r}); import handoff_tools.cli as cli;"
        "assert cli.__file__.startswith(sys.path[0]); cli.continuity()"
    )
    return lambda box, *words: box.shell(sys.executable, "-c", program, *words).stdout
