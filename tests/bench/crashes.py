"""Kills our commands at random moments, and runs them beside a busy user."""

import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Event

from sandbox import REF, Sandbox, ago

from bench.killing import run_for

JOBS = {
    "snapshot": ["continuity", "snapshot"],
    "handoff": ["continuity", "handoff", "--reset"],
    "save": ["continuity", "save", "--done", "{word}"],
    "cleanup": ["artifact_cleanup", "--max-age", "0"],
    "index": ["artifact_index", "--rebuild"],
}


def kill_at_random(box, kills, seed):
    """Go on until this many runs have died, checking every promise after each."""
    random, killed, lengths, handoffs, words = Random(seed), Counter(), {}, {}, []
    box.write("app.py", "the user's edit\n")

    def see_handoffs():
        for path in box.handoffs():
            content = path.read_bytes()
            assert content.endswith(b"## Open Questions\n\nNone\n"), f"{path.name} is torn"
            assert handoffs.setdefault(path.name, content) == content, f"{path.name} changed"

    while killed.total() < kills:
        job = min(JOBS, key=lambda job: (job in lengths, killed[job]))
        words.append(f"word{len(words)}x")
        box.save(done=[words[-1]])
        if job == "cleanup":
            box.hand_off()
        see_handoffs()
        command = [word.format(word=f"extra{len(words)}") for word in JOBS[job]]
        code, length = run_for(
            box, command, random.uniform(0, lengths[job]) if job in lengths else 60
        )
        lengths[job] = length if code == 0 else lengths[job]
        assert code in (0, -signal.SIGKILL)
        killed[job] += code != 0
        see_handoffs()
        assert box.ledger.read_text().rstrip().endswith("## Open Questions"), "the ledger is torn"
        box.wait_for_git()

        assert run_for(box, command, 60)[0] == 0, f"the next {job} failed"
        assert not box.snapshot().commit_failure
        see_handoffs()
        assert box.in_ref() == sorted(handoffs), f"a handoff is lost after {job}"
        assert box.on_branch() == sorted(path.name for path in box.handoffs()), job
        assert box.git("status", "--porcelain") == "M app.py", job
        assert any(words[-1].encode() in content for content in handoffs.values())

    assert box.shell("git", "fsck", "--strict", "--no-dangling").stdout == ""
    for path in box.git("ls-tree", "-r", "--name-only", REF).splitlines():
        stored = box.shell("git", "show", f"{REF}:{path}").stdout
        assert stored.encode() == handoffs[os.path.basename(path)]
    assert box.run("artifact-index", "--verify").stderr == ""
    return killed


def commit_beside_snapshots(box, snapshots):
    """A user commits flat out, and any failure of theirs fails this. Returns how many commits."""
    box.git("remote", "add", "origin", "../origin.git")
    is_over, before = Event(), int(box.git("rev-list", "--count", "HEAD"))

    def user():
        commits = 0
        while not is_over.is_set():
            box.commit("work.py", f"{(commits := commits + 1)}\n")
        return commits

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(user)
        try:
            for number in range(snapshots):
                box.save(done=[f"step {number}"])
                assert not box.snapshot(ago()).commit_failure
        finally:
            is_over.set()
    assert int(box.git("rev-list", "--count", "HEAD")) == before + working.result()
    assert len(box.in_ref()) == snapshots
    return working.result()


def run(place, kills=1000):
    killed = Counter()
    for seed in range(0, kills, 100):
        killed += kill_at_random(
            Sandbox.repository(place / f"{seed}"), min(100, kills - seed), seed
        )
    print(f"{killed.total():,} kills lost nothing: {dict(killed)}")
    commits = commit_beside_snapshots(Sandbox.repository(place / "busy"), kills // 4)
    print(f"{commits:,} commits by the user succeeded beside {kills // 4} snapshots")
    return []
