"""A disk that ignores letter case, as macOS's does, is played by one that looks names up so."""

import os
import unicodedata

import pytest

from handoff_tools.system.spelling import as_stored, real_path


@pytest.fixture
def lenient_disk(monkeypatch):
    lstat = os.lstat

    def lenient(path):
        folder, name = os.path.split(path)
        same = (each for each in os.listdir(folder) if folded(each) == folded(name))
        return lstat(os.path.join(folder, next(same, name)))

    def folded(name):
        return unicodedata.normalize("NFC", name).casefold()

    monkeypatch.setattr(os, "lstat", lenient)


@pytest.mark.parametrize(("stored", "typed"), [("Shop", "shop"), ("cafe\u0301", "caf\xe9")])
def test_one_folder_has_one_spelling(place, lenient_disk, stored, typed):
    (place / stored / "Conductor").mkdir(parents=True)
    assert real_path(f"{place}/{typed}") == f"{place}/{stored}"
    assert as_stored(place / stored, "conductor") == "Conductor"


def test_where_case_counts_two_folders_stay_two(place):
    for name in "shop", "SHOP":
        (place / name).mkdir(exist_ok=True)
    if len(list(place.glob("[sS]*"))) == 1:
        pytest.skip("this disk ignores case")
    assert real_path(f"{place}/shop") == f"{place}/shop"
    assert real_path(f"{place}/Shop/none") == f"{place}/Shop/none"
