"""A large archive's names are kept in listings, which must never differ from the truth."""

import os
from datetime import timedelta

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
    return sorted(box.root.glob(".git/continuity/**/*.listing"))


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
    assert of_the_ref.name != "folder.listing"


def test_a_small_archive_has_none(box):
    box.run("handoff", "--next", "Test the parser")
    assert not listings(box)
