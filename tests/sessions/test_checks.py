import pytest

from handoff_tools.sessions import checks
from handoff_tools.sessions.publications import publications_in
from handoff_tools.sessions.shell import commands_in

GO = "--- FAIL: TestCap (0.00s)\n    fee_test.go:9: got 3\nFAIL\nFAIL\tapp/fees\t0.1s"
PY = "FAILED tests/test_a.py::test_cap - assert\n1 failed"


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("cd a && X=1 sudo -u me make; ls | wc", "cd make ls wc"),
        ("echo 'rm -r a; b' \"c && d\" # rm", "echo"),
        ('git commit -m "$(cat <<\'EOF\'\nrm -r "a\nEOF\n)" && git push', "cat git git"),
        ("bash -lc 'timeout 5 uv run python -m pytest 2>&1 >log'", "pytest"),
        ("if true; then (/bin/rm x); fi", "true rm fi"),
    ],
)
def test_the_programs_of_a_line(line, programs):
    assert [words[0] for words in commands_in(line)] == programs.split()


@pytest.mark.parametrize(
    ("failed", "output", "later", "is_retried"),
    [
        ("pytest tests/test_a.py", PY, "pytest -q", True),
        ("pytest", PY, "pytest tests/test_a.py", True),
        ("pytest", PY, "pytest -k test_cap", True),
        ("pytest", PY, "pytest tests/test_b.py", False),
        ("pytest", PY, "ruff check .", False),
        ("pytest", PY, "npm test", False),
        ("go test ./fees -run TestCap", GO, "mise run test:ci", True),
        ("mise run test", GO, "go test ./fees/...", True),
        ("mise run test", GO, "go test ./... -run TestOther", False),
        ("mise run test", GO, "go build ./...", False),
        ("mise run lint && mise run test", GO, "mise run lint", False),
        ("mise run lint && mise run test", "a.go:1:1: unused", "mise run lint", True),
        ("go build ./...", "a.go:1:1: undefined", "go test ./fees", True),
        ("rtk bun run test", "error: x", "bun run test", True),
        ("pnpm --filter api test", "1 failing", "pnpm test", True),
        ("pnpm --filter api test", "1 failing", "pnpm --filter web test", False),
        ("cargo test", "test fees::caps ... FAILED", "cargo test caps", True),
        ("cargo test", "test fees::caps ... FAILED", "cargo test rounding", False),
        ("ruff check", "error: x", "mypy", False),
        ("git push", "rejected", "git pull --rebase && git push -u origin x", True),
    ],
)
def test_which_run_tries_a_failure_again(failed, output, later, is_retried):
    assert checks.supersedes(later, failed, output) == is_retried


def test_publications():
    line = (
        "git add . && git -C x commit -m \"$(cat <<'EOF'\nCap fees\n\nWhy\nEOF\n)\" && gh pr view"
    )
    assert publications_in(line) == ['git commit -m "Cap fees"']
    assert publications_in("git push --dry-run; echo 'git push'; git tag -l") == []
