from datetime import UTC, datetime
from typing import Literal

import pytest

from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import from_json, to_json, with_texts


class Note(Record):
    text: str = ""
    kind: Literal["plain", "urgent"] = "plain"
    at: datetime | None = None
    sizes: list[int] = []
    pair: tuple[str, bool] = "", False


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"text": "a", "unknown": 1}, {"text": "a"}),
        ({"text": 1, "kind": "new", "at": "never", "sizes": {}, "pair": ["a"]}, {}),
        ({"kind": ["plain"], "at": "0001-01-01T00:00:00+09:00"}, {}),
        ({"sizes": [1, "2", True, 3]}, {"sizes": [1, 3]}),
        ({"at": "2026-01-15T11:00:00+01:00"}, {"at": datetime(2026, 1, 15, 10, tzinfo=UTC)}),
        ({"pair": ["a", True]}, {"pair": ("a", True)}),
    ],
)
def test_what_does_not_fit_is_passed_over(data, expected):
    assert from_json(Note, data) == Note(**expected)


def test_a_literal_is_no_text():
    note = with_texts(Note(text="urgent", kind="urgent"), str.upper)
    assert (note.text, note.kind) == ("URGENT", "urgent")


@pytest.mark.parametrize("content", [None, "", "[1]", "{", "\xff"])
def test_a_missing_or_damaged_file_holds_the_defaults(place, content):
    file = RecordFile(str(place), "note", Note)
    if content is not None:
        (place / "note.json").write_text(content, encoding="latin-1")
    assert file.load().text == ""
    file.store(Note(text="kept"))
    assert file.load().text == "kept"


@pytest.mark.parametrize("value", [1j, b"ab", {"a"}, range(0, 4, 2)])
def test_a_value_that_would_not_come_back_is_refused_by_name(value):
    with pytest.raises(TypeError, match=f"a {type(value).__name__} cannot"):
        to_json([value])
