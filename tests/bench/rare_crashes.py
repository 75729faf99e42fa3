"""Kills the commands that erase, replace, restore and publish, each in a project of its own."""

import shutil
import signal
from collections import Counter
from pathlib import Path
from random import Random

from sandbox import Sandbox

from bench.killing import run_for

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
    shutil.rmtree(box.root / "src")
    box.write(paths[0], "newer")
    yield ["work", "restore"]
    yield paths[0].read_text() == "newer" or len(box.json("work", "list")) > 1
    diffs = (box.out("work", "diff", copy["name"]) for copy in box.json("work", "list"))
    is_whole = {p: p.read_text() for p in (box.root / "src").iterdir()} == dict.fromkeys(
        paths, "kept"
    )
    yield is_whole and "+newer" in "".join(diffs)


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


def uninstall(box):
    crontab = box.write(Path.home() / "crontab", "5 4 * * * backup\n")
    settings = box.write(".gemini/settings.json", '{"theme": "dark"}\n')
    box.run("init", "--cron")
    box.run("hooks", "install", "claude", "gemini")
    box.hand_off()
    yield ["uninstall"]
    yield "backup" in crontab.read_text() and "dark" in settings.read_text()
    texts = crontab.read_text(), settings.read_text()
    is_clean = not list(box.root.glob(".*/skills/handoff/*")) and box.handoffs()
    yield is_clean and texts == ("5 4 * * * backup\n", '{"theme": "dark"}\n')


SCENES = forget, resume, work_restore, sync, uninstall


def kill_each(place, kills, seed):
    """Go on until each command has died this many times."""
    random, killed = Random(seed), Counter()
    for scene in SCENES:
        name, length, tries = scene.__name__, None, 0
        while killed[name] < kills:
            steps = scene(box := Sandbox.repository(place / f"{name}{(tries := tries + 1)}"))
            command = ["continuity", *next(steps)]
            code, took = run_for(box, command, random.uniform(0, length) if length else 60)
            assert code in (0, -signal.SIGKILL), name
            length, killed[name] = length if code else took, killed[name] + bool(code)
            box.wait_for_git()
            assert next(steps), f"a kill of {name} lost something in {box.root}"
            assert run_for(box, command, 60)[0] == 0, f"failed in {box.root}"
            assert next(steps), f"unfinished in {box.root}"
            assert box.shell("git", "fsck", "--strict", "--no-dangling").stdout == "", box.root
    return killed


def run(place, kills=20):
    print(f"These kills lost nothing: {dict(kill_each(place, kills, seed=1))}")
    return []
