import pytest
from sandbox import fake_token

from handoff_tools.project.redaction import redact
from handoff_tools.project.thinking import has_leak, without_tags, without_thinking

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
    assert BODY not in redact(text) and "[REDACTED]" in redact(text)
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


def test_a_line_that_gives_only_a_password_loses_even_a_plain_word():
    assert redact("- **Password:** correcthorse") == "- **Password:** [REDACTED]"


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
    assert token not in everything and "ACME-42" not in everything
    assert token in box.ledger.read_text()


def test_thinking_tags():
    assert without_tags("a <thinking>b</thinking> c</think>") == "a b c"
    assert without_thinking("<thinking>b</thinking>c <think>d") == "c d"
    for code in "`<thinking>`", "```\n<think>\n```", 'the "<think>" tag':
        assert without_tags(code) == code and not has_leak(code)
    assert has_leak("<thinking>x") and has_leak("x</think>")
    assert not has_leak("<thinking>x</thinking>y")
