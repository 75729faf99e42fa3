"""Quick, seeded runs of what `scripts/bench crashes` and `scripts/bench fuzz` do at length."""

from random import Random

import pytest
from bench import crashes, fuzz, fuzz_text, rare_crashes
from bench.killing import run_steps
from sandbox import files_in


def test_a_kill_at_any_moment_loses_nothing(box):
    assert set(+crashes.kill_at_random(box, kills=10, seed=1)) == set(crashes.JOBS)


def test_nor_does_a_kill_of_the_rarer_commands(place):
    assert rare_crashes.kill_each(place, kills=1, seed=1).total() == len(rare_crashes.SCENES)


@pytest.mark.parametrize(
    ("scene", "steps"),
    [
        (rare_crashes.install, r"os.rename .*/\.(SKILL|settings)"),
        (rare_crashes.uninstall, r"os.rename .*/\.(SKILL|settings|exclude)"),
        (rare_crashes.forget, r"os.remove .*/\.git/objects/"),
    ],
    ids=["install", "uninstall", "forget"],
)
def test_the_next_run_finishes_what_a_kill_left_half_done(place, scene, steps):
    assert rare_crashes.kill_at_every_step(scene, place, steps) > 1


def test_init_clears_the_draft_that_a_kill_left_of_its_settings(box):
    assert run_steps(box, ["continuity", "init"], 0, r"os.rename .*continuity\.toml")
    box.run("init")
    assert box.git("ls-files", "--others", "--exclude-standard") == "conductor/continuity.toml"


@pytest.mark.parametrize("name", ["settings.local", "SKILL", "exclude"])
def test_uninstall_leaves_no_rule_of_an_install_that_was_killed(box, name):
    box.run("init")
    command = ["continuity", "hooks", "install", "claude"]
    assert run_steps(box, command, 0, rf"os.rename .*/\.{name}")
    box.run("uninstall")
    assert ".claude" not in (box.root / ".git/info/exclude").read_text()
    assert files_in(box.root / ".claude") == {}


def test_install_hides_its_file_again_after_a_removal_that_was_killed(box):
    box.run("hooks", "install", "claude")
    command = ["continuity", "hooks", "remove", "claude"]
    assert run_steps(box, command, 0, r"os.remove .*/settings\.local")
    box.run("hooks", "install", "claude")
    assert ".claude" not in box.git("status", "--porcelain")


@pytest.mark.parametrize("draft", ["/ledgers/", "spare-ledger", r"\.handoff\.tmp"])
def test_forget_reaches_a_draft_that_a_kill_left(box, draft):
    box.save(next=["First plan"])
    name = box.hand_off().written[0].name
    box.save(new=True, next=["Second plan"])
    box.ledger.write_text(box.ledger.read_text().replace("Second plan", "Feed the marmoset"))
    command = ["handoff"] if draft == "spare-ledger" else ["resume", name]
    assert run_steps(box, ["continuity", *command], 0, f"os.rename .*{draft}")
    box.run("forget", "marmoset", "--yes")
    holders = [path for path, content in files_in(box.root).items() if b"marmoset" in content]
    assert holders == [box.ledger]


def test_forget_erases_only_a_draft_of_ours_that_holds_the_text_and_asks_first(box):
    box.write("HANDOFF.md", "## Next\n- Ship it\n")
    box.run("init")
    notes = box.write("conductor/sessions/active/.notes.tmp", "the marmoset")
    command = ["continuity", "save", "--next", "Feed the marmoset"]
    assert run_steps(box, command, 0, "os.rename .*HANDOFF")
    draft = box.root / ".HANDOFF.md.tmp"
    box.run("forget", "capybara", "--yes")
    assert "Would erase .HANDOFF.md.tmp" in box.out("forget", "marmoset", code=1)
    assert draft.exists()
    box.run("forget", "marmoset", "--yes")
    assert (draft.exists(), notes.exists()) == (False, True)


def test_a_user_who_commits_flat_out_never_sees_a_failure(box):
    assert crashes.commit_beside_snapshots(box, snapshots=15) > 0


@pytest.mark.parametrize("target", fuzz.TARGETS + fuzz_text.TARGETS)
def test_mutated_inputs_keep_the_invariants(place, target):
    for seed in range(200):
        target(Random(seed), place)


@pytest.mark.parametrize(
    ("client", "key"), [("codex", "agent_thread_id"), ("codex", "cwd"), ("gemini", "sessionId")]
)
@pytest.mark.parametrize("character", ["\\u0000", "\\ud800"])
def test_a_path_that_no_file_can_have_is_no_failure(box, client, key, character):
    def edit(text):
        assert f'"{key}":"' in text
        return text.replace(f'"{key}":"', f'"{key}":"{character}')

    assert box.json("recover", box.place_transcript(client, "normal", edit), code=None)["format"]
    assert box.briefing()
