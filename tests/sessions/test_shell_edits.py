import pytest

from handoff_tools.sessions.shell_edits import files_written_by, may_write_any_file


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("echo x > a.py 2>/dev/null", ["a.py"]),
        ("cat >> 'my notes.md' <<'E'\nx > b\nE", ["my notes.md"]),
        ("cd src && sed -i.bak -e s/a/b/ a.py b.py", ["src/a.py", "src/b.py"]),
        ("sed -i '' s/a/b/ a.py", ["a.py"]),
        ("perl -pi -e 's/a/b/' a.py", ["a.py"]),
        ("make | tee log.txt", ["log.txt"]),
        ("cp a.py b.py lib/", ["lib/a.py", "lib/b.py"]),
        ("git mv a.py b.py", ["a.py", "b.py"]),
        ("sed -n 1,5p a.py", []),
        ("grep '>' a.py", []),
        ("echo x > $OUT; rm *.pyc", []),
    ],
)
def test_the_files_that_a_line_names_and_writes(line, paths):
    assert files_written_by(line) == paths


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("python scripts/generate.py", True),
        ("ruff format .", True),
        ("pytest -q | tail", False),
        ("git status && cat a.py", False),
    ],
)
def test_what_may_write_files_that_it_does_not_name(line, expected):
    assert may_write_any_file(line) == expected
