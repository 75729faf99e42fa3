"""Plants marked words, plays random commands, and then looks for the words where they must not be.

`CONTINUITY_SEEDS=50` plays more stories.
"""

import os
import random
import shutil
import subprocess
from itertools import count

import pytest
from machines import all_published
from sandbox import BIN, REF, Sandbox, ago
from story import Story
from test_for_good import GAPS, fork_of, turn_off

SEEDS = int(os.environ.get("CONTINUITY_SEEDS", "3"))
STEPS = 22


class Play:
    """One clone with two projects. Each method in `MOVES` is something that a user might do."""

    def __init__(self, seed, origin, place):
        self.chance = random.Random(seed)
        self.origin, self.place = origin, place
        self.numbers = count()
        self.marked = []  # that must be nowhere
        self.spoken = []  # in the open so far
        self.off = []
        self.top = place / "clone"
        self.set_up()

    def set_up(self):
        self.origin.clone(self.top)
        for box in self.projects:
            box.archive.mkdir(parents=True, exist_ok=True)
            box.write("HANDOFF.md", "## Next\n- Ship\n")
            box.run("init", "--keep-work")
            box.run("sync", "--yes", "--work", "--auto")

    @property
    def projects(self):
        return [Sandbox(self.top / "api"), Sandbox(self.top / "web")]

    @property
    def box(self):
        return self.chance.choice(self.projects)

    def mark(self, kind):
        self.marked.append(word := f"{kind}{next(self.numbers)}word")
        return word

    def speak(self):
        """The same words in a prompt, a ledger, a file or a commit, each time wrapped anew."""
        self.spoken.append(word := f"open{next(self.numbers)}word")
        self.repeat(word)

    def repeat(self, word):
        box = self.box
        text = f"buy{self.chance.choice(GAPS)}{word}"
        Story(box, 0).user(f"We {text} soon").reply("Noted.")
        box.write(name := f"notes{next(self.numbers)}.txt", text)
        if self.chance.random() < 0.3:
            box.git("add", name)
            box.git("commit", "-qm", "notes", name)
        if self.chance.random() < 0.3:
            box.run("save", "--next", f"buy {word} {next(self.numbers)}")

    def say_privately(self):
        box = self.box
        Story(box, 0).user(f"Do it <private>{self.mark('private')}</private>")
        ledger = box.root / "HANDOFF.md"
        ledger.write_text(
            f"{ledger.read_text()}\n- Call <private>{self.mark('private')}</private>\n"
        )

    def go_off(self):
        self.off.append(turn_off(Story(self.box, 0)).user(self.mark("off")))

    def fork(self):
        if here := [story for story in self.off if story.box.root.is_relative_to(self.top)]:
            self.off.append(fork := fork_of(self.chance.choice(here)).user(self.mark("off")))
            fork.hook("SessionEnd")

    def write_ignored(self):
        box = self.box
        rules = box.root / ".gitignore"
        name = f".env{next(self.numbers)}"
        rules.write_text((rules.read_text() if rules.exists() else "") + f"{name}\n")
        box.write(name, self.mark("ignored"))
        box.run("snapshot")
        if self.chance.random() < 0.5:
            rules.unlink()

    def commit_all(self):
        self.box.git("add", "-A")
        self.box.git("commit", "-qm", "all", "--allow-empty")

    def forget(self):
        """While a scheduled run of each project is under way."""
        if not self.spoken:
            self.speak()
        word = self.spoken.pop(self.chance.randrange(len(self.spoken)))
        command = [BIN / "continuity", "snapshot", "--scheduled", "-q"]
        racing = [subprocess.Popen(command, cwd=box.root) for box in self.projects]
        self.box.run("forget", f"buy {word}", "--yes")
        assert [process.wait() for process in racing] == [0, 0]
        self.marked.append(word)
        self.repeat(word)

    def move(self):
        """To another disk, and perhaps to another path."""
        new = self.place / f"clone{next(self.numbers)}"
        shutil.copytree(self.top, new, symlinks=True)
        shutil.rmtree(self.top)
        self.top = new if self.chance.random() < 0.5 else new.rename(self.top)
        self.box.run("snapshot")

    def clone_anew(self):
        shutil.rmtree(self.top)
        self.set_up()

    def run_a_command(self):
        commands = (
            "snapshot --scheduled",
            "sync",
            "handoff",
            "load",
            "cleanup --max-age 0",
            "work save",
        )
        self.box.run(*self.chance.choice(commands).split())

    def lose_the_caches(self):
        shutil.rmtree(self.box.root / "conductor/.cache", ignore_errors=True)

    def all_handoffs(self):
        files = "".join(path.read_text() for box in self.projects for path in box.handoffs())
        refs = self.box.git(
            "for-each-ref", "--format=%(refname)", REF, "refs/continuity/from"
        ).split()
        return files + self.box.git("log", "-p", *refs)

    MOVES = (
        *(speak, speak, forget, forget, say_privately, go_off, fork, write_ignored, commit_all),
        *(move, clone_anew, lose_the_caches, run_a_command, run_a_command),
    )


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_marked_word_gets_out(seed, origin, place):
    play = Play(seed, origin, place)
    moves = [*Play.MOVES, *play.chance.choices(Play.MOVES, k=STEPS - len(Play.MOVES))]
    play.chance.shuffle(moves)
    for move in moves:
        print(move.__name__)
        move(play)
        # What was never to be said must not be there even for a while.
        everything = all_published(origin)
        assert not [word for word in play.marked if word in everything and "open" not in word]
    play.speak()
    for box in play.projects:
        box.run("sync")
    everything = all_published(origin)
    assert play.spoken[-1] in everything
    everything += play.all_handoffs()
    assert not [word for word in play.marked if word in everything]
    play.box.git("fsck")


@pytest.mark.parametrize(
    "typed",
    [
        "- <private>Negotiate with Platypus Ltd</private>\n- <private>Old</private>",
        "- Negotiate <private>with Platypus Ltd</private>\n- <private>Old</private>",
        "- <private>与鸭嘴兽公司谈判</private>\n- <private>Old</private>",
        "- <private>Old, and Negotiate with Platypus Ltd</private>",
        "- <private>Old, and agree on the price with platypus</private>",
    ],
)
def test_a_step_that_is_made_private_is_not_briefed_as_a_dropped_promise(box, typed):
    before = "- Negotiate with Platypus Ltd\n- <private>Old</private>"
    box.write(box.ledger, f"## Next\n- Write the parser\n{before}\n- Rotate the certificate\n")
    box.snapshot(ago(hours=3))
    box.write(box.ledger, box.ledger.read_text() + "## Done\n- Read the grammar\n")
    box.snapshot(ago(hours=2))
    box.write(box.ledger, box.ledger.read_text().replace(before, typed))
    assert "Platypus" not in box.out("load")
    box.snapshot(ago(hours=1))
    box.write(box.ledger, box.ledger.read_text().replace("- Rotate the certificate\n", ""))
    assert box.json("load")["dropped_promises"] == ["Rotate the certificate"]
