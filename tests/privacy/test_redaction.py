import subprocess
import sys
import time

import pytest
from redaction_forms import forms, is_right
from sandbox import fake_token

from handoff_tools.privacy.secrets import redact

BODY = "Zx9Qw3Er7Ty1Ui5Op2As8Df4Gh6Jk0LmNb"
KEY = "PRIVATE " + "KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"use {prefix}{BODY} here"
            for prefix in ["gh" + "p_", "github_" + "pat_", "gl" + "pat-"]
        ),
        *(f"({prefix}{BODY})" for prefix in ["sk-" + "ant-api03-", "sk-" + "proj-", "sk" + "-"]),
        *(f"_{prefix}{BODY}_" for prefix in ["sk_" + "live_", "AI" + "za", "xo" + "xb-12-", "hf_"]),
        f"ey{'J' + BODY}.eyJ{BODY}.{BODY}",
        f"-----BEGIN RSA {KEY}\n{BODY}\n{BODY}==\n-----END RSA {KEY}",
        f"-----BEGIN {KEY}\n  {BODY}\n  {BODY}",
        f"postgres://app:{BODY}@db.example.com/x",
        f"redis://:a@{BODY}@localhost",
        f"postgres://bob:p@ss/{BODY}@db.example.com/x",
        f"amqp://bob:a/{BODY}@queue",
        f"Server=x;Uid=sa;Pwd={BODY};",
        f"password=/{BODY}",
        f"mysql -u root -p{BODY} shop",
        f"export DB_PASSWORD={BODY}",
        f'{{"api_key": "{BODY}"}}',
        f"password: {BODY}",
        f"**Password:** `{BODY}`",
        f"password = 'two words {BODY}'",
        f"aws_secret_access_key = {BODY}/+",
        f"Authorization: Bearer {BODY}",
        f"mysql --password {BODY}",
        f"curl -u me:{BODY} example.com",
        f"https://example.com/?access_token={BODY}",
        f"密钥是gh{'p_' + BODY}",
    ],
)
def test_secrets_go(text):
    assert BODY not in redact(text)
    assert "[REDACTED]" in redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "123e4567-e89b-12d3-a456-426614174000",
        "src/auth/password_reset.py and ~/.ssh/id_rsa",
        "Password: needs rotating before Friday",
        "The token: it expires hourly",
        "Refresh token: done",
        "max_tokens=4096 and token_count = 123456",
        "password = os.environ['X']",
        "TOKEN=$GITHUB_TOKEN secret=<your-secret>",
        "private_key: /etc/ssl/server.key",
        "http://localhost:8080/a@b and git@example.com:a/b.git",
        "task-runner-configuration-management and sk-learn",
        "tests/test_auth.py::test_refresh_token: E1042 in line 4",
        "Reset password: AssertionError",
        "Check password: test_login.py fails",
        "secret: k8s/prod-db and OAuth2 token: RFC6749",
        "- Password: changed",
        "http://localhost:8080?email=a@b.com",
        "mysql -u root -p shop",
        "the bearer authentication-scheme",
    ],
)
def test_the_rest_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("name", ["secrets", "secrets-in-conversation", "secrets-missed"])
def test_secrets_go_as_people_paste_them(name):
    """Those in `secrets-missed` may get through: they read as words or ids, or have no label."""
    for text, secrets in forms(name):
        result = redact(text, conversation=True)
        assert is_right(text, secrets, result) or name == "secrets-missed", text
        assert redact(result, conversation=True) == result
        assert result.count("\n") == text.count("\n") or ": >-" in text
        assert all(result.count(mark) == text.count(mark) for mark in ("`", "|", " **"))


def test_a_label_is_enough_outside_conversation():
    assert [case for case in forms("secrets") if not is_right(*case, redact(case[0]))] == []


def test_look_alikes_stay():
    texts = [text for text, _ in forms("harmless")]
    assert [text for text in texts if redact(text) != text] == []
    changed = {text for text in texts if redact(text, conversation=True) != text}
    # A name that is mostly acronyms cannot be told from a random word.
    assert changed <= {"kCFStreamSSLPeerNameIPv6V4Mapped"}


@pytest.mark.parametrize(
    ("goes", "stays"),
    [
        ("--password swordfish", "password rotation"),
        ('ask(password: "hidden")', 'ask("Password: ", "hidden")'),
        ("token=9fceb02", "Refresh token: 9fceb02"),
        ("identified by 'hunter2'", "identified by bisect2"),
        ("TOKEN = token2", "token = token2"),
        ("<password>swordfish</password>", '<label for="password">Password</label>'),
        ("JWT_SECRET=changeme", 'token = "plus"'),
        ("--token hunter22", "the token hunter22"),
        ('password = "open sesame"', 'password = "Enter a password"'),
        ("password = swordfish", "self.password = entered"),
        ("password=swordfish", "connect(password=entered)"),
        ("- Password: swordfish", "Check password: swordfish"),
        ("password: swordfish", "password: SecretStr"),
        ("the password is `swordfish`", "the password is incorrect"),
        ("with password `swordfish`", "--password PASSWORD"),
    ],
)
def test_each_rule_for_a_value_beside_a_name(goes, stays):
    assert "[REDACTED]" in redact(goes)
    assert redact(stays) == stays


def test_a_random_word_with_no_label_goes_only_in_conversation():
    assert redact(f"try {BODY}.") == f"try {BODY}."
    assert redact(f"try {BODY}.", conversation=True) == "try [REDACTED]."


@pytest.mark.parametrize("end", ["", f"\n-----END RSA {KEY}"])
def test_a_key_with_headers_goes_whole(end):
    key = f"-----BEGIN RSA {KEY}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n{BODY}"
    assert redact(f"{key}{end}\nnext") == "[REDACTED]\nnext"


@pytest.mark.parametrize(
    "unit",
    [
        *("eyJ--", " ", '"', "password", "pw ", 'token="', "://a:", "mysql ", f"-----BEGIN {KEY}"),
        *("\nuser,pw", "\n|pw|\n|-|", "\nA  PW", "(pw) VALUES ", "login a/", "pw a: b "),
    ],
)
def test_time_grows_in_line_with_the_text(unit):
    def seconds(size):
        start = time.process_time()
        redact("token " + unit * (size // len(unit)), conversation=True)
        return time.process_time() - start

    assert seconds(100_000) < 30 * seconds(10_000) + 0.05


def test_plain_text_compiles_no_pattern():
    code = (
        "from handoff_tools.privacy.secrets import redact, values;"
        "redact('Fix the build.'); assert not values.compiled.cache_info().currsize"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_line_that_gives_only_a_password_loses_even_a_plain_word():
    assert redact("- **Password:** correcthorse") == "- **Password:** [REDACTED]"


@pytest.mark.parametrize(
    "text",
    [
        "Add api_key credentials ([#1184](https://example.com/org/repo/issues/1184))",
        ".. _refresh token: https://example.com/html/rfc6749#section-6",
        "arn:aws:secretsmanager:us-west-2:123456789012:secret:MyTestSecret-a1b2c3",
        f"MARKERS = ('-----BEGIN {KEY}', '-----END {KEY}')",
        "const noCreds = !(creds.token || creds.username)",
        "https://example.com/get?key1=value1&key2=value2",
        "Pass `strict` to the parser",
    ],
)
def test_library_docs_and_source_stay(text):
    assert redact(text, conversation=True) == text


def test_a_cut_key_does_not_take_the_text_after_it():
    assert redact(f"-----BEGIN {KEY}\n{BODY}\n\n## Next\n- go") == "[REDACTED]\n\n## Next\n- go"


def test_no_secret_reaches_a_handoff_a_commit_or_a_briefing(box):
    token = fake_token()
    box.write("conductor/continuity.toml", "redact = ['ACME-\\d+']\n")
    box.write(
        box.ledger, f"---\nsession_id: {token}\n---\n## Next\n- {token} ACME-42\n\n## X\n{token}"
    )
    box.run("handoff", "--summary", f"with {token}")
    everything = box.handoffs()[0].read_text() + box.git("log", "-p", "--all") + box.out("load")
    assert token not in everything
    assert "ACME-42" not in everything
    assert token in box.ledger.read_text()
