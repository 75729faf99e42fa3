import os

import pytest
from git_host import PASSWORD, USER, serving
from machines import CLIENT, install


@pytest.fixture
def clone(origin, place):
    def make(name, person=None):
        made = origin.clone(place / name)
        made.git("config", "user.name", person or name.title())
        return made

    return make


@pytest.fixture
def laptop(clone):
    made = clone("laptop")
    made.run("init", "--share", "none")
    return made


@pytest.fixture
def pair(clone):
    """Two machines of one person, with a client on each."""
    install("claude", CLIENT)
    laptop, server = clone("laptop", "Tester"), clone("server", "Tester")
    laptop.run("init", "--keep-work")
    return laptop, server


@pytest.fixture
def host(origin):
    os.environ["no_proxy"] = "127.0.0.1"
    with serving(origin.root) as running:
        yield running


@pytest.fixture
def helper(box, place):
    """A credential helper, in a folder that is on the shell's PATH and not on cron's."""
    script = f"#!/bin/sh\necho username={USER}\necho password={PASSWORD}\n"
    path = box.write(place / "tools/git-credential-vault", script)
    path.chmod(0o755)
    os.environ["PATH"] += f":{path.parent}"
    box.git("config", "--global", "credential.helper", "vault")
    return path
