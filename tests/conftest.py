import os
import time
from unittest.mock import patch

import pytest
from sandbox import Sandbox, environment_in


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
