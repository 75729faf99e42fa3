"""Puts a secret, or a destructive command, among random text, and checks that it is found."""

import shlex

from sandbox import fake_token

from bench import fuzz
from handoff_tools.privacy.secrets import redact
from handoff_tools.sessions.destruction import can_destroy, places_at_risk_in, stashes_at_risk_in
from handoff_tools.system.text import printable

SETTINGS = (
    'db:\n  password: "x9!Kq2#z"\nurl=postgres://u:pw@h/d\n| key | token |\n|-|-|\n| a | b |\n'
)
SHELL = (
    """cd "a b" && make $(echo `x`) 2>&1 | tee log; cat <<'E'\nrm\nE\nsudo -u x git stash drop 1"""
)
DANGEROUS = ["git reset --hard", "git -C x checkout -- .", "rm -rf src", "git stash clear"]
FRAMES = ["{}", "({})", "echo $({})", "if true; then {}; fi", "A=1 timeout 5 {} >log 2>&1", "! {}"]


def redactor(random, _place):
    """Any text is taken, and a known token never stays in it."""
    before, after = (fuzz.mutated(SETTINGS, random) for _ in range(2))
    text = printable(
        before + random.choice(" \n'=(") + fake_token() + random.choice(" \n',") + after
    )
    assert fake_token()[4:] not in redact(text, conversation=random.random() < 0.5)


def recogniser(random, _place):
    """Any line is taken. A command is seen in any frame, and never inside a quoted word."""
    noise = fuzz.mutated(SHELL, random)
    can_destroy(noise)
    stashes_at_risk_in(noise)
    places_at_risk_in(noise)
    line = random.choice(FRAMES).format(random.choice(DANGEROUS))
    line = random.choice([line, f"bash -lc {shlex.quote(line)}"])
    harmless = f"echo {shlex.quote(noise)}"
    assert not can_destroy(harmless)
    assert can_destroy(harmless + random.choice(["; ", " && ", " || ", "\n"]) + line)


TARGETS = redactor, recogniser


def run(place, seconds=180):
    return fuzz.run(place, seconds, TARGETS)
