import pytest

from handoff_tools.system.record import Record


class Note(Record):
    title: str
    is_urgent: bool = False
    sizes: list[int] = []


class Memo(Record):
    title: str


def test_records_share_no_default():
    Note(title="a").sizes.append(1)
    assert Note(title="a").sizes == []


def test_records_of_one_kind_are_equal_by_their_fields_given_or_not():
    assert Note(title="a") == Note(title="a", is_urgent=False, sizes=[])
    assert Note(title="a") != Note(title="a", is_urgent=True)
    assert Note(title="a") != Memo(title="a")


def test_a_changed_copy_leaves_the_record_as_it_was():
    note = Note(title="a", sizes=[1])
    assert note._replace(is_urgent=True) == Note(title="a", is_urgent=True, sizes=[1])
    assert not note.is_urgent


def test_a_missing_or_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="a Note needs its title"):
        Note(is_urgent=True)
    with pytest.raises(TypeError, match="a Note has no titel"):
        Note(title="a")._replace(titel="b")
