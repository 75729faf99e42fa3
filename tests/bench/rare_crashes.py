"""Kills the commands that erase, replace, keep, restore, move and install, in new projects."""

import multiprocessing
import os
import shutil
import signal
from collections import Counter
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from random import Random

import machines
from agent import WIPE, Agent, keeping, tree_of
from sandbox import Sandbox, ago, environment_in

from bench.killing import run_for, run_steps

# Each sets a scene, yields its command, checks that a kill lost nothing, and checks the outcome.


def forget(box):
    box.run("init", "--share", "none")
    box.hand_off(summary="to keep")
    box.hand_off(summary="the marmoset")
    box.write("key.py", "marmoset")
    box.run("work", "save")
    yield ["forget", "marmoset", "--yes"]
    yield box.json("search", "keep")
    objects = box.shell("git", "cat-file", "--batch-all-objects", "--batch").stdout
    yield "marmoset" not in objects and [hit["summary"] for hit in box.json("log")] == ["to keep"]


def resume(box):
    box.save(next=["First plan"])
    name = box.hand_off().written[0].name
    box.save(new=True, next=["Second plan"])
    yield ["resume", name]
    yield "Second plan" in box.ledger.read_text() or box.json("search", "Second plan")
    yield box.json("show")["next"] == ["First plan"] and box.json("search", "Second plan")


def work_restore(box):
    paths = [box.write(f"src/{number}.py", "kept") for number in range(20)]
    box.run("work", "save")
    (copy,) = box.json("work", "list")
    shutil.rmtree(box.root / "src")
    box.write(paths[0], "newer")
    yield ["work", "restore", copy["name"]]
    yield paths[0].read_text() == "newer" or len(box.json("work", "list")) > 1
    diffs = (box.out("work", "diff", copy["name"]) for copy in box.json("work", "list"))
    is_whole = {p: p.read_text() for p in (box.root / "src").iterdir()} == dict.fromkeys(
        paths, "kept"
    )
    yield is_whole and "+newer" in "".join(diffs)


def _kept(box, text):
    return box.git("grep", "-l", text, "refs/continuity/work", code=None).splitlines()


def work_save(box):
    box.write("first.py", "earlier")
    box.run("work", "save")
    for number in range(120):
        box.write(f"src/{number}.py", f"later {number}")
    before = tree_of(box)
    yield ["work", "save"]
    yield tree_of(box) == before and _kept(box, "earlier") and len(_kept(box, "later")) in (0, 120)
    box.shell("sh", "-c", WIPE)
    box.run("work", "restore")
    yield tree_of(box) == before and not (box.root / ".git/continuity-tmp").exists()


def work_undo(box):
    keeping(box).write("notes.txt", "the user's")
    before = tree_of(box)
    with Agent(box).turn() as agent:
        agent.run_script(
            "rm notes.txt; mkdir src; for f in app src/a src/b; do echo own >$f.py; done"
        )
    yield ["work", "undo"]
    yield len(_kept(box, "own")) >= 3 and _kept(box, "the user's")
    yield tree_of(box) == before


def sync(box):
    box.git("clone", "-q", "--bare", ".", remote := f"{box.root}.git")
    other = box.clone(f"{box.root}-other")
    other.hand_off(summary="theirs")
    other.run("sync", remote, "--yes")
    box.hand_off(summary="ours")
    yield ["sync", remote, "--yes"]
    yield box.json("search", "ours")
    other.run("sync")
    Sandbox(remote).git("fsck", "--strict")
    yield len(box.json("log")) == len(other.json("log")) == 2


def go_on(box):
    """Back on the first machine, with a commit and a file to replace what it has published."""
    machines.install("claude", "#!/bin/sh\n")
    box.git("clone", "-q", "--bare", ".", remote := f"{box.root}.git")
    other = box.clone(f"{box.root}-other")
    box.save(ago(hours=1), goal="Ship", next=["Round"])
    for path in "app.py", "draft.py":
        box.write(path, "ours\n")
    box.run("sync", remote, "--work", "--yes")
    other.run("sync", remote, "--fetch-only")
    other.run("continue", "--yes")
    other.commit("app.py", "theirs\n")
    other.write("draft.py", "theirs\n")
    other.run("save", "--done", "Round", "--next", "Test")
    other.run("sync", "--work", "--yes")
    box.run("sync")
    yield ["continue", "--yes"]
    yield len(_kept(box, "ours")) >= 2
    yield tree_of(box) == tree_of(other) and box.json("load")["next_action"] == "Test"


def install(box):
    settings = box.write(".gemini/settings.json", '{"theme": "dark"}\n')
    box.run("init")
    before = _untracked(box)
    yield ["hooks", "install", "claude", "gemini"]
    yield "dark" in settings.read_text()
    skills = list(box.root.glob(".*/skills/handoff/*"))
    yield (
        "continuity-hook" in settings.read_text() and len(skills) == 2 and _untracked(box) == before
    )


def uninstall(box):
    crontab = box.write(Path.home() / "crontab", "5 4 * * * backup\n")
    settings = box.write(".gemini/settings.json", '{"theme": "dark"}\n')
    box.run("init", "--cron")
    box.hand_off()

    def users_side():
        ignored = (box.root / ".git/info/exclude").read_text()
        return crontab.read_text(), settings.read_text(), ignored, _untracked(box)

    before = "5 4 * * * backup\n", *users_side()[1:]
    box.run("hooks", "install", "claude", "gemini")
    yield ["uninstall"]
    yield "backup" in crontab.read_text() and "dark" in settings.read_text()
    yield users_side() == before and box.handoffs()


def _untracked(box):
    return box.git("ls-files", "--others", "--exclude-standard")


SCENES = forget, resume, work_save, work_restore, work_undo, sync, go_on, install, uninstall


@contextmanager
def _played(scene, root):
    """Set a scene for the caller to kill its command in. Then run that again, and check both."""
    steps = scene(box := Sandbox.repository(root))
    command = ["continuity", *next(steps)]
    yield box, command
    box.wait_for_git()
    assert next(steps), f"a kill lost something in {root}"
    assert run_for(box, command, 60)[0] == 0, f"failed in {root}"
    assert next(steps), f"unfinished in {root}"
    assert box.shell("git", "fsck", "--strict", "--no-dangling").stdout == "", root


def kill_each(place, kills, seed, scenes=SCENES):
    """Go on until each command has died this many times, at random moments."""
    random, killed = Random(seed), Counter()
    for scene in scenes:
        name, length, tries = scene.__name__, None, count()
        while killed[name] < kills:
            with _played(scene, place / f"{name}{next(tries)}") as (box, command):
                code, took = run_for(box, command, random.uniform(0, length) if length else 60)
                assert code in (0, -signal.SIGKILL), name
            length, killed[name] = length if code else took, killed[name] + bool(code)
    return killed


def kill_at_every_step(scene, place, counted=""):
    """Kill a command before its first step, then before its second, and so on. Returns how many."""
    kills = 0
    while True:
        with _played(scene, place / f"{scene.__name__}-step{kills}") as (box, command):
            code = run_steps(box, command, kills, counted)
            assert code in (0, -signal.SIGKILL), box.root
        if code == 0:
            return kills
        kills += 1


def _kill_apart(scene, place, kills):
    """Both kinds of kill, with a HOME of its own so that scenes can run side by side."""
    os.environ.update(environment_in(place / "home"))
    kill_each(place, kills, seed=1, scenes=[scene])
    steps = kill_at_every_step(scene, place)
    print(f"{scene.__name__}: {kills} kills at random, and {steps} before a step", flush=True)
    return steps


def run(place, kills=20):
    with multiprocessing.get_context("fork").Pool() as pool:
        runs = [(scene, place / scene.__name__, kills) for scene in SCENES]
        steps = sum(pool.starmap(_kill_apart, runs, chunksize=1))
    print(f"Nothing was lost, in {steps:,} steps")
    return []
