"""Takes secrets out of text. Hashes, UUIDs, paths and prose stay, so entropy is not a signal."""

import re
from collections.abc import Iterable

REDACTED = "[REDACTED]"

_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{20,}",  # GitHub
    r"github_pat_\w{20,}",
    r"gl(?:pat|dt|rt|ptt|cbt)-[\w.-]{19,}\w",  # GitLab
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[A-Za-z0-9]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}",  # Stripe
    r"whsec_[A-Za-z0-9+/=]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{30,}",  # Google
    r"(?:ya29\.|GOCSPX-)[\w-]{20,}",
    r"(?:xox[a-z]|xapp)-\d[A-Za-z0-9-]{8,}",  # Slack
    r"(?:npm|hf|gsk|r8|ntn|sbp|lin_api|do[por]_v1|shp(?:at|ss|ca|pa))_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{30,}",
    r"(?:pypi-AgE|dckr_pat_|hvs\.|sntry[su]_|ATATT3)[\w=-]{20,}",
    r"SG\.[\w-]{16,}+\.[\w-]{16,}",  # SendGrid
    r"SK[0-9a-f]{32}\b",  # Twilio
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # JWT
)
_WHOLE_MATCH = (
    # A key that was cut short ends where its base64 does.
    r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----|\n#)[\s\S]){0,20000}+-----END[A-Z0-9 ]{0,50}-----"
    r"|(?:(?:\s|\\n|>)++[A-Za-z0-9+/=]{16,}+)*)",
    rf"(?:(?<![A-Za-z0-9_-])|(?<=\\n)|(?<=\W[_-])|(?<=^[_-]))(?a:{'|'.join(_TOKENS)})",
)
_AFTER_A_PREFIX = (
    # A password may itself hold `@` or `/`, so it runs to the `@` that most looks like a host's.
    r"(://[^\s:/@]{0,200}+:)(?![$<{*\[]|\d+[/?#])"
    r"(?:\S{1,200}?(?=@[\w-]++\.[\w.-]++(?!@))|[^\s/]{1,200}(?=@[\w\[])|\S{1,200}?(?=@\w))",
    r"(\bmysql\w* (?:[^\n]{0,200}? )??-p[\"']?)(?![$\[])[^\s\"'`]+",
    r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)[\w/-]{20,}",
    r"(?i)(\bbearer +|\bauthorization[\"']?: *[\"']?(?:basic|token) +)"
    r"(?=[\w.~+/-]{0,200}?(?:\d|(?-i:[a-z][A-Z])))[\w.~+/=-]{12,}",
    r"(\bcurl [^\n]{0,200}?(?:-u|--user) ?[\"']?[^\s:]{1,100}:)(?!\$)[^\s\"']+",
)
_ASSIGNMENT = re.compile(
    r"""(?P<key> pass(?:word|wd|phrase) | (?<=_)pass | (?<=[_;])pwd | secret | token | credentials?
          | (?:api|access|secret|private|account|auth|signing|encryption|master)[_ -]?key
          | secret_key_base )
        (?P<sign> ["'`*]{0,2}[ \t]{0,3}(?::=|=>|=(?!=)|:)(?:\*\*)?[ \t]{0,3} | (?<=-password)[ ] )
        (?: (?P<quote>["'`]) (?P<quoted>[^\n]{1,500}?) (?P=quote)
          | (?P<bare>[^\s"'`]*[^\s"'`,;.)|]) )""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_A_VALUE = re.compile(
    r"\[REDACTED|[<{%]|\$(?:[{(]|[A-Z_][A-Z0-9_]*$)|(?:~|\.{1,2}|/[\w.-]+)(?:/[\w.-]+)+$|\w+://"
    r"|(?:[a-z_]+/)+[\w-]+\.\w{1,4}$|[A-Za-z_.]+[(\[][\"'\w]*[)\]]?$"
    r"|(?:os|env|process|self|settings|config)\.|(?i:none|null|true|false|[*x.]+)$"
)
# After a colon, these are what a note says about a password or a token.
_REMARK = re.compile(
    r"\w+(?:Error|Exception)|FAIL(?:ED|S)?|PASS(?:ED|ES)?|SKIPPED|EXPIRED|MISSING|RFC-?\d+"
    r"|[a-z_-]+\.(?:py|[jt]sx?|go|rs|rb|java|md|json|ya?ml|toml|txt)(?::\d+)?"
    r"|[a-z][a-z\d-]{1,14}(?:/[a-z][a-z-]{1,14})+|[A-Za-z][a-z]+ed|unknown|missing|reset|optional"
)


def redact(text: str, extra: Iterable[str] = ()) -> str:
    """`text` with each secret, and each match of the `extra` patterns, replaced."""
    for pattern in _WHOLE_MATCH:
        text = re.sub(pattern, REDACTED, text)
    for pattern in _AFTER_A_PREFIX:
        text = re.sub(pattern, rf"\1{REDACTED}", text)
    text = _ASSIGNMENT.sub(_assignment, text)
    for pattern in extra:
        text = re.sub(pattern, lambda match: REDACTED if match[0] else "", text)
    return text


def _assignment(match: re.Match[str]) -> str:
    quote = match["quote"] or ""
    value = match["quoted"] or match["bare"]
    if _NOT_A_VALUE.match(value) or not _is_secret(match, value):
        return match[0]
    return match["key"] + match["sign"] + quote + REDACTED + quote


def _is_secret(match: re.Match[str], value: str) -> bool:
    """`password=x` is an assignment, but `password: needs rotating` is a sentence."""
    is_password = match["key"].lower().startswith(("pass", "pwd"))
    if len(value) < (3 if is_password else 6):
        return False
    if "=" in match["sign"] or match["quote"] in ("'", '"'):
        return True
    before = match.string[max(0, match.start() - 100) : match.start()].rpartition("\n")[2]
    if _REMARK.fullmatch(value) or re.search(r"\btest_\w*$", before):
        return False
    ends_line = match.string[match.end() : match.end() + 1] in "\r\n"
    is_setting = before.endswith("_") or match["key"].isupper()
    is_setting |= is_password and not before.strip(" \t-*>")
    is_word = re.fullmatch(r"[^\W\d_][a-zà-ÿа-я]*(?:[-'/][a-z]+)*[!?:]?|[\d:TZ-]{10,}", value)
    return not is_word or (ends_line and ((is_setting and len(value) > 5) or len(value) >= 16))
