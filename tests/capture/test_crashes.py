"""Quick, seeded runs of what `scripts/bench crashes` and `scripts/bench fuzz` do at length."""

from random import Random

import pytest
from bench import crashes, fuzz, fuzz_text, rare_crashes


def test_a_kill_at_any_moment_loses_nothing(box):
    assert set(+crashes.kill_at_random(box, kills=10, seed=1)) == set(crashes.JOBS)


def test_nor_does_a_kill_of_the_rarer_commands(place):
    assert rare_crashes.kill_each(place, kills=1, seed=1).total() == len(rare_crashes.SCENES)


def test_a_user_who_commits_flat_out_never_sees_a_failure(box):
    assert crashes.commit_beside_snapshots(box, snapshots=15) > 0


@pytest.mark.parametrize("target", fuzz.TARGETS + fuzz_text.TARGETS)
def test_mutated_inputs_keep_the_invariants(place, target):
    for seed in range(200):
        target(Random(seed), place)


@pytest.mark.parametrize("seed", [632, 1295])
def test_a_path_that_no_file_can_have_is_no_failure(place, seed):
    fuzz.transcript(Random(seed), place)
