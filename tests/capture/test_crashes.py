"""Quick, seeded runs of what `scripts/bench crashes` and `scripts/bench fuzz` do at length."""

from random import Random

import pytest
from bench import crashes, fuzz


def test_a_kill_at_any_moment_loses_nothing(box):
    assert set(+crashes.kill_at_random(box, kills=10, seed=1)) == set(crashes.JOBS)


def test_a_user_who_commits_flat_out_never_sees_a_failure(box):
    assert crashes.commit_beside_snapshots(box, snapshots=15) > 0


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_mutated_inputs_keep_the_invariants(place, target):
    for seed in range(200):
        target(Random(seed), place)
