import os
import time
from unittest.mock import patch

import pytest
from sandbox import RELEASE, Sandbox, environment_in, released_programs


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
    if not (programs := released_programs(place / "release")):
        pytest.skip(f"this clone lacks the commit {RELEASE}")
    return lambda box, *words: box.shell(programs / "continuity", *words).stdout
