"""A saved rule holds in every work tree of the clone, until it is removed."""

import shutil

import pytest
from sandbox import files_in

RULE = "Never touch the patrons table"


@pytest.fixture
def tree(box, place):
    box.run("init")
    return box.work_tree(place / "tree", "feature")


def holds(*boxes):
    return [RULE in box.briefing() for box in boxes]


def test_it_holds_in_old_and_new_work_trees_and_outlives_its_own(box, tree, place):
    tree.run("save", "--rule", RULE)
    assert holds(box, tree, box.work_tree(place / "later", "later")) == [True] * 3
    shutil.rmtree(tree.root)
    box.git("worktree", "prune")
    assert holds(box) == [True]


def test_it_outlives_a_new_plan(box, tree):
    tree.run("save", "--rule", RULE, "--goal", "Old")
    tree.run("save", "--new", "--goal", "New")
    assert holds(box, tree) == [True, True]


@pytest.mark.parametrize("where", [0, 1])
def test_it_is_removed_from_any_work_tree_and_can_be_saved_again(box, tree, where):
    box.run("save", "--rule", RULE)
    assert RULE in (box, tree)[where].out("save", "--remove", RULE)
    assert holds(box, tree) == [False, False]
    tree.run("save", "--rule", RULE)
    assert holds(box, tree) == [True, True]


def test_deleting_its_line_by_hand_removes_it(box, tree):
    tree.run("save", "--rule", RULE, "--next", "Go on")
    tree.ledger.write_text(tree.ledger.read_text().replace(f"- {RULE}\n", ""))
    assert holds(box, tree) == [False, False]
    box.git("worktree", "remove", "--force", tree.root)
    assert holds(box) == [False]


def test_typed_again_by_hand_after_its_removal_it_holds(box, tree):
    tree.run("save", "--rule", RULE)
    tree.run("save", "--remove", RULE)
    box.ledger.write_text(f"## Rules\n- {RULE}\n")
    assert holds(box, tree) == [True, True]


def test_forget_reaches_it(box, tree):
    tree.run("save", "--rule", RULE)
    box.run("forget", "patrons table", "--yes")
    assert not any(b"patrons table" in data for data in files_in(box.root / ".git").values())
    assert holds(box, tree) == [False, False]
