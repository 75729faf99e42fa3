import shlex

import pytest

from handoff_tools.sessions.checks import rewrites_files
from handoff_tools.sessions.publications import publications_in
from handoff_tools.sessions.retries import retry_of
from handoff_tools.sessions.shell import as_shown, commands_in

GO = "--- FAIL: TestCap (0.00s)\n    fee_test.go:9: got 3\nFAIL\nFAIL\tapp/fees\t0.1s"
PY = "FAILED tests/test_a.py::test_cap - assert\n1 failed"
TWO_PY = f"FAILED tests/test_b.py::test_sum - assert\n{PY}"
RUST_BUILD = "error: unused\n --> src/a.rs:3:1\nerror: could not compile `app`"
TWO_GO = f"{GO}\n--- FAIL: TestSum (0.00s)\nFAIL\tapp/cart\t0.1s"
JS = "FAIL src/a.test.ts\n● GET /fees › caps\nTests: 1 failed"
MOCHA = "1) caps a fee\n2) sums a cart\n2 failing\n1) Fees\n2) Cart"
TWO_JS = f"FAIL src/b.test.ts\n● cart › sums\n{JS}"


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
        ("pytest", PY, "pytest tests -k test_sum", False),
        ("pytest", TWO_PY, "pytest tests/test_a.py::test_cap", False),
        ("pytest", TWO_PY, "pytest -k cap", False),
        ("pytest", TWO_PY, "pytest -k 'cap or sum'", True),
        ("pytest", TWO_PY, "pytest tests/test_a.py tests/test_b.py", True),
        ("pytest tests/test_a.py tests/test_b.py", TWO_PY, "pytest tests/test_a.py", False),
        ("pytest -k 'cap or sum'", TWO_PY, "pytest -k cap", False),
        ("pytest", PY.replace("cap", "cap_low"), "pytest tests/test_a.py::test_cap", False),
        ("pytest -m 'not slow'", PY, "pytest -m slow", False),
        ("ruff check .", "a.py:1:1: F401\nb.py:2:1: F401", "ruff check a.py", False),
        ("ruff check .", "F401 unused\n--> src/a.py:1:1", "ruff check src/a.py", True),
        ("go test -tags integration ./...", GO, "go test -tags unit ./...", False),
        ("cargo test --features a", "test caps ... FAILED", "cargo test --all-features", True),
        ("npm test", JS, "npx jest --testPathPattern=a.test", True),
        ("npm test", MOCHA, "npm test -- --grep 'Fees|sums a cart'", True),
        ("npm test", MOCHA, "npm test -- --grep Fees", False),
        ("npm test", JS, "npx jest src/a.test.ts", True),
        ("npm test", JS, "npx jest src/a.test.ts -t caps", True),
        ("npm test", JS, "npx jest src/a.test.ts -t sums", False),
        ("npm test", TWO_JS, "npx jest a.test.ts", False),
        ("go test ./...", GO, "go test ./fees -run '^TestCap$'", True),
        ("go test ./...", GO, "go test ./fees -run TestSum", False),
        ("go test ./...", TWO_GO, "go test ./fees/...", False),
        ("go test ./...", TWO_GO, "go test ./... -run='TestCap|TestSum'", True),
        ("cargo test", "test fees::caps ... FAILED", "cargo test fees::caps", True),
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
        ("cd services/api && pytest", PY, "cd ../worker && pytest", False),
        ("cd services/api && pytest", PY, "cd ../api && pytest", True),
        ("cd shop/api && pytest", PY, "cd admin/api && pytest", False),
        ("cd shop && cd api && pytest", PY, "cd admin && cd api && pytest", False),
        ("cd shop/api && pytest", PY, "cd shop/web && cd ../api && pytest", True),
        ("cd shop/api && pytest", PY, "cd shop/web && cd ~/code/shop/api && pytest", True),
        ("npm --prefix shop/ui test", JS, "npm --prefix admin/ui test", False),
        ("pnpm --filter @shop/ui test", JS, "cd packages/ui && pnpm test", True),
        ("pytest tests/test_b.py; pytest tests/test_a.py", PY, "pytest tests/test_b.py", False),
        ("pytest tests/test_b.py; pytest tests/test_a.py", PY, "pytest tests/test_a.py", True),
        ("go test ./cart && go test ./fees", GO, "go test ./cart", False),
        ("go test ./cart && go test ./fees", GO, "go test ./fees", True),
        ("pytest && npm test", JS, "pytest", False),
        ("pytest && npm test", JS, "npm test", True),
        ("pytest && npm test", PY, "pytest", True),
        ("pytest && npm test", "1 failed", "pytest", False),
        ("pytest && npm test", "1 failed", "pytest && npm test", True),
        ("go test ./... && npm test", GO, "go test ./...", True),
        ("cargo test && pytest", PY, "pytest", True),
        ("mypy api/ && mypy worker/", "worker/a.py:3: error: no", "mypy api/", False),
        ("mypy api/ && mypy worker/", "worker/a.py:3: error: no", "mypy worker/", True),
        ("(cd api && ruff check) && (cd ui && ruff check)", "F401", "cd api && ruff check", False),
        ("ruff check . && ruff format --check .", "a.py:1:1: F401", "ruff check .", True),
        ("go test ./cart ./fees", "FAIL\tapp/fees [build failed]", "go test ./cart", False),
        ("go test ./cart ./fees", "FAIL\tapp/fees [build failed]", "go test ./fees", True),
        ("cd api && pytest", PY, "cd admin/api && pytest", False),
        ("cd services/api && pytest", PY, "cd services && make test", True),
        ("cd shop && npm --prefix ui test", JS, "cd admin && npm --prefix ui test", False),
        ("pnpm --filter ui test", JS, "pnpm --filter ui... test", True),
        ("npm --workspace shop/api test", JS, "npm --workspace admin/api test", False),
        ("npm test -w api", JS, "npm test -w web", False),
        ("npm test -w api -w web", JS, "npm test -w api", False),
        ("npm test -w web", JS, "npm test -w api -w web", True),
        ("jest", JS, "npm exec --package=jest -- jest", True),
        ("vitest run", JS, "pnpm --package=vite dlx vitest run", True),
        ("npm exec -w api -- jest", JS, "npm exec -w web -- jest", False),
        ("pnpm --filter=api exec vitest run", JS, "pnpm --filter=web exec vitest run", False),
        ("pnpm --filter=api exec vitest run", JS, "pnpm --filter api exec vitest run", True),
        ("npm test -w api", JS, "npm test --workspace=api", True),
        ("npm test --workspace=@shop/api", JS, "npm test --workspace=@shop/web", False),
        ("npm test -w api", JS, "npm test -- -w 2", True),
        ("pnpm --filter=api test", JS, "pnpm --filter=web test", False),
        ("pnpm --filter=api test", JS, "pnpm -w test", True),
        ("pnpm --filter ./shop/api test", JS, "cd shop/api && pnpm test", True),
        ("ruff check src/*.py && ruff format .", "src/a.py:1:1: F401", "ruff check .", True),
        ("ruff check --config a.toml && ruff format", "a.py:1:1: F401", "ruff check .", True),
        ("tsc -p tsconfig.json && mypy .", "a.ts(1,1): error TS2304: no", "tsc", True),
        ("tsc -p tsconfig.json && mypy .", "a.ts(1,1): error TS2304: no", "mypy .", False),
        ("go test ./... && npm test", "FAIL\tgopkg.in/yaml.v3\t0.1s", "npm test", False),
        ("golangci-lint run; go test", "FAIL\tapp/fees [build failed]", "go test", True),
        ("npm run lint && npm run build", "Failed to compile.", "npm run lint", False),
        ("npm run lint && npm run build", "Failed to compile.", "npm run build", True),
        ("cd api && pytest && cd web && npm test", JS, "cd web && npm test", True),
        ("cd api && pytest && cd web && npm test", JS, "cd api && make test", False),
        ("cd web && npm test", JS, "cd api && pytest && cd web && npm test", True),
        ("cargo clippy && npm run build", RUST_BUILD, "cargo clippy", True),
        ("cargo build && npm run build", RUST_BUILD, "cargo build", True),
        ("cargo build && npm run build", RUST_BUILD, "npm run build", False),
        ("go build ./... && npm run build", "a.go:1:1: undefined", "go build ./...", True),
        ("go test ./...", "FAIL\tapp/fees [build failed]", "go build -o bin/app ./...", True),
        ("go test ./...", GO, "go test -coverprofile cover.out ./...", True),
        ("go test ./...", GO, "go test -coverprofile cover.out ./cart", False),
        ("cargo test -p core", "test caps ... FAILED", "cargo test -p cli", False),
        ("./gradlew :api:test", "BUILD FAILED", "./gradlew :web:test", False),
        ("./gradlew :api:test", "BUILD FAILED", "./gradlew clean test", True),
        ("mvn test", "[ERROR]   FeeTest.caps:4 expected", "mvn test -Dtest=CartTest", False),
        ("npm run test:e2e", "1 failed", "npm run test:unit", False),
        ("npm run test:unit", "1 failed", "npm test", True),
        ("pytest", PY, "pytest -m smoke", False),
        ("go test -race ./...", GO, "go test ./...", False),
        ("cargo test", "test caps ... FAILED", "cargo test --no-run", False),
        ("cargo build", "error[E0308]: no", "cargo fmt", False),
        ("make typecheck", "a.py:3: error: no", "make fmt", False),
        ("tsc --noEmit", "a.ts(1,1): error TS2304: no", "pnpm check-types", True),
        ("ruff check . && mypy .", "a.py:3: error: no", "ruff check .", False),
        ("ruff check . && mypy .", "a.py:3: error: no", "mypy .", True),
        ("python manage.py migrate", "no", "python manage.py showmigrations", False),
        ("pytest", PY, "python scripts/make_test_data.py", False),
        ("pytest", PY, "./fetch_latest.sh", False),
        ("pytest", PY, "bash run_tests.sh", True),
        ("pytest", PY, "npm " * 1500, False),
        ("bun test && bun run lint", "× Unused import\nFound 1 error.", "bun run lint", True),
        ("pytest", PY, 'cd "$(git rev-parse --show-toplevel)" && pytest', True),
        ("pytest", PY, "(cd web && npm run build) && pytest", True),
        ("npx playwright test", "1 failed", "npm run test:e2e", True),
        ("pytest tests/integration", PY, "make test-integration", True),
        ("npm run test:e2e", "1 failed", "npm run test:all", True),
        ("npm test", "1 failed", "npm run test:unit", False),
        ("go test -race ./...", GO, "make test", True),
        ("python tests/test_a.py", "FAILED (failures=1)", "pytest", True),
        ("./test_billing.sh", "1 failed", "make test", True),
        ("python tests/test_a.py", "FAILED (failures=1)", "pytest tests/", True),
        ("python tests/test_a.py", "FAILED (failures=1)", "python tests/test_a.py", True),
        ("pytest", PY, "python /tmp/quick_test.py", False),
        ("ruff check . && python tests/test_a.py", PY, "ruff check .", False),
        ("ruff check . && python tests/test_a.py", PY, "pytest", True),
        ("cd api && python tests/test_a.py", PY, "cd api && pytest", True),
        ("cd api && python tests/test_a.py", PY, "cd web && python tests/test_a.py", False),
        ("cd api && pytest", PY, "(cd worker && bash -c 'pytest -q')", False),
        ("pytest", PY, "python test.py", False),
        ("pytest", PY, "./scripts/send-test-email.sh", False),
        ("pytest", PY, "echo 'run (cd . && pytest) next'", False),
        ("cd api && pytest", PY, "cd worker && (cd ../web && make) && pytest", False),
        ("cd api && pytest", PY, "(cd web && make); (cd api && pytest)", True),
        ("npm run test:e2e", "1 failed", "npm run test:unit:all", False),
        ("make test-e2e", PY, "make test-small", False),
        ("make test", PY, "make test-verbose", True),
        ("pytest", PY, "python tests/test_b.py", False),
        ("mypy .", "a.py:3: error: no", "make build", False),
        ("tsc", "a.ts(1,1): error TS2304: no", "npm run build:css", False),
        ("./gradlew build", "CartTest > caps FAILED", "./gradlew build -x test", False),
        ("./gradlew build", "Cart.java:3: error: no", "./gradlew build -x test", True),
        ("pytest", PY, "pytest --deselect tests/test_a.py::test_cap", False),
        ("pytest", PY, "pytest --ignore=./tests/test_a.py", False),
        ("pytest", PY, "pytest --ignore tests/e2e", True),
        ("go test ./...", GO, "go test -short ./...", False),
        ("go test -short ./...", GO, "go test -short ./...", True),
        ("go test ./...", GO, "go test -skip TestCap ./...", False),
        ("cargo test --all-features", "test caps ... FAILED", "cargo test", False),
        ("cargo test", "test caps ... FAILED", "cargo test --all-features", True),
        ("npm test", "1 failed", "npm test -- --onlyChanged", False),
        ("make test", PY, "make -n test", False),
        ("rspec", "3 examples, 1 failure", "bundle exec rspec --dry-run", False),
        ("python tests/a_test.py", "FAILED (failures=1)", "pytest", True),
        ("python tests/a_test.py", "FAILED (failures=1)", "npm test", False),
        ("node ui.test.js", "AssertionError: no", "npm test", True),
        ("node ui.test.js", "AssertionError: no", "cargo test", False),
        ("./run_e2e_tests.sh", "no button", "pytest", False),
        ("./run_e2e_tests.sh", "no button", "make test-e2e", True),
        ("ruff check . && python test_a.py", "ImportError: no", "ruff check .", False),
        ("npm run deploy", "no", "npm run dev", False),
        ("ruff check", "error: x", "mypy", False),
        ("git push", "rejected", "git pull --rebase && git push -u origin x", True),
        ("git commit -am Fix && git push", "husky - failed", "git commit -am Fix", False),
        ("git commit -am Fix && git push", "husky - failed", "git push", True),
        ("pytest && git commit -am Fix", "1 passed\nFixing a.py", "git commit -am Fix", True),
        ("pytest && git commit -am Fix", PY, "git commit -am Fix", False),
    ],
)
def test_which_run_tries_a_failure_again(failed, output, later, is_retried):
    assert retry_of(later, failed, output).is_complete == is_retried


@pytest.mark.parametrize("later", ["python tests/test_a.py", "./ui-tests.sh"])
def test_a_script_of_some_tests_covers_only_itself(later):
    assert not retry_of(later, "pytest", PY, ran_tests=True).is_complete
    assert retry_of(later, later, PY).is_complete


@pytest.mark.parametrize(
    ("line", "rewrites"),
    [
        ("ruff format . && ruff check .", True),
        ("npx prettier -w src", True),
        ("npm run lint:fix", True),
        ("npm run format:check", False),
        ("cargo fmt -- --check", False),
        ("black --diff .", False),
        ("make fmtcheck", False),
        ("npx oxlint --fix && npm run lint", True),
        ("npx prettier -l .", False),
        ("make check-format", False),
        ("npm run format:check:ci", False),
        ("ruff check --fix-only .", True),
        ("npm run lint -- --fix=true", True),
        ("black src/healthcheck", True),
        ("git reset --hard", True),
        ("git checkout -- a.py", True),
        ("git checkout -b fees", False),
        ("git restore --staged a.py", False),
    ],
)
def test_which_check_rewrites_files(line, rewrites):
    assert rewrites_files(line) == rewrites


@pytest.mark.parametrize(
    "line",
    [
        "printf '%s' \\\n 'PIN=KESTREL' \\\n 'B=2' > .env",
        "echo PIN=KESTREL it\\'s > .env",
        'git commit -m "Make echo quiet" && echo "PIN=KESTREL" > .env',
        "# don't ask\necho 'PIN=KESTREL' > .env",
        "ssh web 'echo PIN=KESTREL >> .env'",
        "bash -c 'echo '\\''PIN=KESTREL'\\'' > .env'",
        shlex.join(["bash", "-c", "echo 'PIN=KESTREL' > .env"]),
        "sh -c 'echo PIN=KESTREL' > .env",
        "for a in b; do echo PIN=KESTREL; done > .env",
        "{ echo PIN=KESTREL; echo B=2; } > .env",
        'grep -q "echo " run.sh && echo "pin => KESTREL" > .env',
        "# echo doesn't end it\nprintf 'pin => KESTREL' > .env",
        shlex.join(["bash", "-c", "echo 'A=1;\n<pin>KESTREL' > .env"]),
        'bash -c "echo \\"URL=a?b&PIN=KESTREL\\" > .env"',
        "if true; then echo PIN=KESTREL; fi > .env",
        "sh -c 'echo PIN=KESTREL; echo B=2' > .env",
        "/bin/echo KESTREL | base64 -d > .env",
        "echo KESTREL | npx wrangler secret put PIN --config .env",
        "printf %s KESTREL | sudo -S cp a .env",
        "(echo KESTREL; echo y) | vercel env add PIN .env",
        "sed -i 's/^PIN=.*/PIN=KESTREL/' .env",
        "sed -i '' -e 's|^PIN=.*|PIN=KESTREL|' \".env\"",
        "sed -E -i.bak s/old/KESTREL/ .env",
        "ssh web \"sed -i '3a PIN=KESTREL' .env\"",
        "sed -i '/PIN/s/old/KESTREL/' .env",
        "sed -e 's/PIN=.*/PIN=KESTREL/' -i .env",
        "sed 's/changeme/KESTREL/' example > .env",
        "echo KESTREL 2>&1 | ./store .env",
        "echo KESTREL &> .env",
        "./store .env --file <(echo KESTREL)",
        "perl -pi -e 's/PIN=.*/PIN=KESTREL/' .env",
        "node write.js .env 'A=1\nPIN=KESTREL\nB=2\n'",
    ],
)
def test_text_that_is_written_to_a_file_is_not_shown(line):
    assert "KESTREL" not in as_shown(line)
    assert ".env" in as_shown(line)


@pytest.mark.parametrize(
    "line",
    [
        'echo "building" && make > build.log; echo done >&2',
        'git commit -m "Make echo quiet" && pytest -k "fees" > out.log',
        'rg "printf " src | rg "a->b"',
        "echo checking || exit; sed -n '3,9p' a.py | wc",
    ],
)
def test_text_that_is_not_written_is_shown(line):
    assert as_shown(line) == line


def test_publications():
    line = (
        "git add . && git -C x commit -m \"$(cat <<'EOF'\nCap fees\n\nWhy\nEOF\n)\" && gh pr view"
    )
    assert publications_in(line) == ['git commit -m "Cap fees"']
    assert publications_in("git push --dry-run; echo 'git push'; git tag -l") == []
