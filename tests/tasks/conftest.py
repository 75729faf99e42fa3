import pytest
from sandbox import Sandbox, ago


@pytest.fixture
def box(place):
    """A project whose first commit is older than any story."""
    box = Sandbox(place / "project")
    box.git("init", "-q", "-b", "main")
    box.write("app.py", "print(1)\n")
    box.git("add", "app.py")
    box.git_at(ago(days=2), "commit", "-qm", "Begin")
    box.run("init", "--share", "none")
    return box
