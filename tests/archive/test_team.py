import shutil
from datetime import timedelta
from random import Random

import pytest
from sandbox import REF, ago

from handoff_tools.jobs.cleanup import Policy, clean


def test_a_push_carries_only_what_is_shared_and_briefs_a_fresh_clone(origin, place):
    ours = origin.clone(place / "ours")
    ours.run("handoff", "--next", "Review the parser")
    ours.run("save", "--next", "A private thought")
    ours.run("snapshot")
    ours.git("push", "-q")
    theirs = origin.clone(place / "theirs")
    assert theirs.handoffs() == theirs.handoffs("manual")
    assert REF not in origin.git("show-ref")
    briefing = theirs.out("load")
    assert "Review the parser" in briefing
    assert "committed by Tester" in briefing
    assert "Other notes" not in briefing
    assert "private" not in briefing
    assert theirs.git("status", "--porcelain") == ""


@pytest.mark.parametrize("share", ["", "all"])
def test_sixty_days_of_a_team_never_break_a_pull_or_a_merge(origin, place, share):
    random, written = Random(7), set()
    team = [origin.clone(place / f"clone{number}") for number in range(3)]
    if share:
        team[0].commit("conductor/continuity.toml", f'share = "{share}"\n')
        team[0].git("push", "-q")

    def sync(clone):
        clone.git("switch", "-q", "main")
        clone.git("pull", "-q", random.choice(["--rebase", "--no-rebase"]), "--no-edit")

    for clone in team:
        sync(clone)
        if share:
            clone.run("init")  # a tracked setting cannot widen sharing by itself
    for day in range(60):
        now = ago(days=60 - day)
        for number, clone in random.sample(list(enumerate(team)), 2):
            branch = clone.git("branch", "--show-current")
            if branch == "main" and random.random() < 0.4:
                clone.git("switch", "-qc", branch := f"topic-{number}-{day}")
            clone.commit(f"work{number}.py", f"{day}\n")
            clone.save(now, done=[f"word{number}x{day}"])
            written.add((clone, f"word{number}x{day}"))
            assert clone.snapshot(now).written  # every clone's cron fires in the same minute
            if random.random() < 0.3:
                clone.hand_off(now + timedelta(minutes=number + 1))
            if branch == "main" or random.random() < 0.4:
                sync(clone)
                if branch != "main" and random.random() < 0.5:
                    clone.git("merge", "-q", "--no-ff", "--no-edit", branch)
                elif branch != "main":
                    clone.git("merge", "-q", "--squash", branch)
                    clone.git("commit", "-qm", f"squash {branch}")
                clone.git("push", "-q")
            elif random.random() < 0.5:
                clone.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
            clean(clone.project(), Policy(keep_tracked=True, unattended=True), now)
            assert clone.git("status", "--porcelain") == ""
        if day % 7 == 0 and (pruner := team[0]).git("branch", "--show-current") == "main":
            sync(pruner)
            clean(pruner.project(), Policy(), now)
            pruner.git("push", "-q")

    assert "continuity: prune" in origin.git("log", "--format=%s")
    for clone in team:
        sync(clone)
        shutil.rmtree(clone.root / "conductor/.cache")
        hits = clone.json("search", min(word for who, word in written if who is clone), "--all")
        assert any(hit["pruned"] for hit in hits)
