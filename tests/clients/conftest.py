import os
from pathlib import Path

import pytest
from drive import Rig
from sandbox import ALL_CLIENTS


@pytest.fixture
def rig(box, place):
    box.run("hooks", "install", *ALL_CLIENTS)
    return Rig(Path(os.environ["CONTINUITY_CLIENTS"]), box.root, place / "rig")
