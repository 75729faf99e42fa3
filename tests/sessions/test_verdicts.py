"""How a command went, and which lines say so.

`runners/` holds what each runner printed for one small suite, with a test about rounding that
passes or fails, and one that passes while it logs errors.
"""

from pathlib import Path

import pytest

from handoff_tools.sessions import reads
from handoff_tools.sessions.verdicts import telling_lines, verdict_on

OUTPUTS = Path(__file__).parent / "runners"
RUNNERS = sorted({path.name.split(".")[0] for path in OUTPUTS.iterdir()})
GO = "--- FAIL: TestCap (0.00s)\n    fee_test.go:9: got 3\nFAIL\nFAIL\tapp/fees\t0.1s"


@pytest.mark.parametrize("pipe", ["", " 2>&1 | tail -200"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_real_runner_is_understood_and_its_logs_are_not_quoted(runner, pipe):
    command = f"make test{pipe}"
    passed = verdict_on(command, (OUTPUTS / f"{runner}.pass.txt").read_text(), exit_failed=False)
    failed = verdict_on(command, (OUTPUTS / f"{runner}.fail.txt").read_text(), exit_failed=not pipe)
    assert (passed.status, failed.status) == ("passed", "failed")
    assert "round" in failed.output.lower()
    for noise in "boom", "attempts", "error_case", "sums":
        assert noise not in passed.output + failed.output


@pytest.mark.parametrize(
    ("command", "output", "exit_failed", "status"),
    [
        ("go test ./... 2>&1 | tail", GO, False, "failed"),
        ("go build ./... | head", "./a.go:3:1: undefined: x", False, "failed"),
        ("go test ./... | grep FAIL", "", True, "passed"),
        ("npm test", "Tests: 0 failed, 8 passed", False, "passed"),
        ("npm test", "FAILED to reach the mock, as expected", False, "passed"),
        ("pytest", "1 failed in 0.1s\n9 passed in 2s", False, "passed"),
        ("pytest; test -f report.xml", "9 passed in 2s", True, "passed"),
        ("pytest && ruff check", "9 passed in 2s\na.py:1:1: F401", True, "failed"),
        ("make check", "9 passed in 2s\nmake: *** [check] Error 1", True, "failed"),
        ("pytest | head -2", "collected 9 items", False, "ended"),
        ("tsc | wc -l", "14", False, "ended"),
        ("cargo build 2>&1 | head -3", "Compiling a", False, "ended"),
        ("cargo clippy 2>&1 | tail -1", "For more about this error, try", False, "ended"),
        ("biome check | tail -3", "Checked 9 files. 0 errors.", False, "passed"),
        ("git stash && pytest; git stash pop", "9 passed", False, "ended"),
        ("tox", "8 passed in 1s\nlint: FAIL code 1", True, "failed"),
        ("cargo test", "test result: ok. 2 passed\nerror: test failed, SIGSEGV", True, "failed"),
        ("pytest | grep -E 'passed|failed'", "", True, "ended"),
        ("python tests/test_a.py | tail", "FAILED (failures=1)", False, "failed"),
        ("python tests/test_a.py", "Ran 2 tests\nOK", False, "passed"),
        ("python /tmp/quick_test.py", "12", False, "ok"),
        ("python test_gen.py > data.json", "", False, "ok"),
        ("./migrate", "bad column", True, "failed"),
        ("./migrate | tail", "ERROR in row 2, skipped", False, "ended"),
        ("git push 2>&1 | tail", " ! [rejected] main -> main (fetch first)", False, "failed"),
    ],
)
def test_the_summary_outweighs_the_status_and_that_the_log(command, output, exit_failed, status):
    assert verdict_on(command, output, exit_failed=exit_failed).status == status


@pytest.mark.parametrize(
    ("command", "output", "exit_failed", "published"),
    [
        ("git commit -am x && git push", "1 file changed, 1 insertion", True, ["git commit -am x"]),
        ("git push 2>&1 | tail", "fatal: no route", False, []),
        ("pytest | tail; git push", "1 failed", False, ["git push"]),
    ],
)
def test_what_was_published(command, output, exit_failed, published):
    assert list(verdict_on(command, output, exit_failed=exit_failed).published) == published


@pytest.mark.parametrize("exit_failed", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "cd a && sed -n 1,9p notes.md",
        "make; tail app.log",
        "ls | xargs cat",
        "./import && head out.csv",
        "env",
        "sudo printenv HOME",
        "echo $DATABASE_URL",
        "git -C a show HEAD:a.py",
        "git log -p -1",
        "psql -c 'select * from users'",
        "curl -s localhost/users",
        "gh api repos/a/b/contents/c",
        "python3 -c 'print(open(\"a\").read())'",
        "python3 <<EOF\nprint(1)\nEOF",
        "ssh web 'cat /etc/app.conf'",
        "docker compose exec db env",
        "kubectl get secret a -o yaml",
        "runner go -- git diff",
        "./scripts/dump-users.sh",
        "python scripts/print_test_users.py",
        "python test_api.py --json",
        "vercel api /v9/projects",
        "Get-Content a.txt",
        "python app.py --dump-config",
        "tee out.txt < .env",
        "gh -R a/b api repos/x",
        "cat <<EOF | tee .env\nA=1\nEOF",
        "git status | head -3 .env",
        "git commit -v --dry-run",
        "cat app.log; pytest",
        "aws s3 cp s3://a/users.csv -",
        "tar -xOf a.tgz .env",
        "python3 -m json.tool a.json",
        "black --diff a.py",
        "npx prettier a.js",
        "continuity transcript",
    ],
)
def test_what_is_stored_somewhere_is_never_quoted(command, exit_failed):
    assert verdict_on(command, "ERROR name=kestrel\n", exit_failed=exit_failed).output == ""


@pytest.mark.parametrize(
    ("command", "is_read"),
    [
        ("git diff | head", True),
        ("rg -n 'a > b' src 2>/dev/null", True),
        ("sed -i s/a/b/ a.py", False),
        ("cat a > b", False),
        ("find . -name '*.pyc' -delete", False),
        ("curl -X POST localhost/pay", False),
    ],
)
def test_a_command_that_may_change_something_is_not_called_a_read(command, is_read):
    assert reads.only_reads(command) == is_read


@pytest.mark.parametrize(
    ("output", "told"),
    [
        ("> app@1 seed\n> node seed.js\n\nappended 412 rows\n", "appended 412 rows"),
        ("one\ntwo\nthree", "two\nthree …"),
        ("(Bash completed with no output)", ""),
        ("[main 1a2b3c4] Cap\n 1 file changed\n create mode 100644 a", "[main 1a2b3c4] Cap …"),
    ],
)
def test_the_lines_that_tell(output, told):
    assert telling_lines(output, has_failed=False) == told


@pytest.mark.parametrize("command", ["./release.sh --env staging", "go get example.com/a@v2"])
def test_a_failure_keeps_its_reason(command):
    assert verdict_on(command, "Error: denied", exit_failed=True).output == "Error: denied"
