"""A large archive's names are kept in listings, which must never differ from the truth."""

import os
from datetime import timedelta
from random import Random

import pytest
from sandbox import REF, ago

from handoff_tools.view import WorkTreeView

SIZE = 520


@pytest.fixture
def large(box):
    box.save(ago(days=20), next=["Write the parser"])
    text = box.snapshot(ago(days=20)).written[0].read_text()
    for number in range(1, SIZE - 1):
        date = ago(days=21) - timedelta(minutes=30 * number)
        box.write(box.archive / f"{date:%Y-%m-%d-%H-%M}-scheduled.md", text)
    box.run("handoff", "--next", "Test the parser")
    assert len(listings(box)) == 2
    return box


def listings(box):
    return sorted(box.root.glob(".git/continuity/**/*.all"))


def assert_names_are_true(box):
    archive = WorkTreeView(box.project(), ago()).archive
    assert archive.in_folder == {path.name for path in box.handoffs()}
    assert sorted(archive.in_ref) == box.in_ref()


def test_listings_follow_every_change_that_is_made_beside_us(large):
    assert_names_are_true(large)
    first, second, *_ = large.handoffs()
    first.unlink()
    assert_names_are_true(large)
    large.run("handoff", "--next", "Ship it")
    second.rename(second.with_name("2020-01-01-00-00-manual.md"))
    assert_names_are_true(large)
    large.git("update-ref", REF, f"{REF}^")
    assert_names_are_true(large)


def test_with_them_neither_git_nor_the_disk_is_asked_for_the_names(large, monkeypatch):
    monkeypatch.delattr("handoff_tools.archive.archive.names_in")
    monkeypatch.delattr("handoff_tools.git.objects.blobs_by_name")
    assert_names_are_true(large)


@pytest.mark.parametrize("damage", [lambda data: data[:-40], lambda data: b"\xff\0"])
def test_a_damaged_listing_is_passed_over(large, damage):
    for path in listings(large):
        path.write_bytes(damage(path.read_bytes()))
    assert_names_are_true(large)
    assert "Test the parser" in large.out("load")


def test_a_folder_whose_times_are_whole_seconds_gets_no_listing(large):
    for path in listings(large):
        path.unlink()
    os.utime(large.archive, (1_700_000_000, 1_700_000_000))
    WorkTreeView(large.project(), ago()).archive.remember_names()
    (of_the_ref,) = listings(large)
    assert of_the_ref.name != "folder.all"


def test_a_small_archive_has_none(box):
    box.run("handoff", "--next", "Test the parser")
    assert not listings(box)


def keep_at_hand(monkeypatch, number):
    for module in "listing", "archive":
        monkeypatch.setattr(f"handoff_tools.archive.{module}.AT_HAND", number)


def answers_of(box, names):
    """Each question goes to a fresh archive, which has only the latest names at hand."""

    def archive():
        return WorkTreeView(project, now).archive

    project, now = box.project(), ago()
    return {
        "order": [each.name for batch in archive().newest_first() for each in batch],
        "recent": [archive().recent_names(most) for most in (1, 30, 31, 600)],
        "places": [(archive().is_on_disk(name), archive().blob_of(name)) for name in names],
    }


@pytest.mark.parametrize("in_the_future", [3, 40])
def test_the_latest_names_give_the_answers_that_all_of_them_would(
    large, monkeypatch, in_the_future
):
    random = Random(in_the_future)
    text = large.handoffs()[0].read_text()
    minute = large.handoffs()[-20].name[:16]
    for number in range(in_the_future):
        large.write(large.archive / f"2099-01-01-00-{number:02}-manual.md", text)
    for number in range(20):  # the edge falls among these
        large.write(large.archive / f"{minute}-manual-{number}.md", text)
    large.run("snapshot")
    names = [path.name for path in large.handoffs()]
    for name in random.sample(names[-60:], 15):
        (large.archive / name).unlink()
    asked = [*random.sample(names[-60:], 12), names[0], "1999.md", "3000.md"]
    for path in listings(large):
        path.unlink()
    expected = answers_of(large, asked)
    keep_at_hand(monkeypatch, 30)
    WorkTreeView(large.project(), ago()).archive.remember_names()
    assert len(list(large.root.glob(".git/continuity/**/*.latest"))) == 2
    found = answers_of(large, asked)
    # These copies all claim one date, so their order within a batch is not settled.
    assert sorted(found["order"]) == sorted(expected["order"]) == names
    assert found["order"].index(names[-in_the_future - 1]) < found["order"].index(names[0])
    assert set(found["order"][-in_the_future:]) == set(names[-in_the_future:])
    assert (found["recent"], found["places"]) == (expected["recent"], expected["places"])


def test_a_recent_handoff_is_read_without_a_list_of_them_all(large, monkeypatch):
    keep_at_hand(monkeypatch, 30)
    for path in listings(large):
        path.unlink()
    WorkTreeView(large.project(), ago()).archive.remember_names()
    monkeypatch.delattr("handoff_tools.archive.listing.Names.all")
    assert "Test the parser" in next(WorkTreeView(large.project(), ago()).archive.own()).text
