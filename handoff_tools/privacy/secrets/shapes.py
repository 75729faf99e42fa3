"""Secrets that need no label: their own shape, or their place in a URL or command, tells."""

from collections.abc import Iterator

from handoff_tools.privacy.secrets.values import (
    SAMPLE,
    Look,
    Span,
    compiled,
    is_path,
    is_public,
    is_random,
    look,
)

# Each provider's prefixes, and what follows one.
_TOKENS = {
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"[A-Za-z0-9]\w{18,}[A-Za-z0-9]",
    "glpat- gldt- glrt- glptt- glcbt-": r"[\w.-]{19,}\w",
    "sk-": r"(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|[A-Za-z0-9]{20,}",
    "sk_live_ sk_test_ rk_live_ rk_test_": r"[A-Za-z0-9]{10,}",
    "whsec_": r"[A-Za-z0-9+/=]{20,}",
    "AKIA ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{30,}",
    "ya29. GOCSPX- pypi-AgE dckr_pat_ hvs. sntrys_ sntryu_ ATATT3": r"[\w=-]{20,}",
    "xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xapp-": r"\d[A-Za-z0-9-]{8,}",
    "npm_ hf_ gsk_ r8_ ntn_ sbp_ lin_api_ dop_v1_ doo_v1_ dor_v1_": r"[A-Za-z0-9]{30,}",
    "shpat_ shpss_ shpca_ shppa_ xai- pplx-": r"[A-Za-z0-9]{30,}",
    "SG.": r"[\w-]{16,}\.[\w-]{16,}",
    "SK": r"[0-9a-f]{32}\b",
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{40,}",
    # A JWT's header stops at another start, or `eyJ--eyJ--…` would be read again from each.
    "eyJ": r"(?:(?![_-]eyJ)[\w-]){8,}\.[\w-]{8,}(?:\.[\w-]*){1,3}(?<!\.)",
}
_ARGUMENT = r"""(?P<quote>["'])?(?P<value>(?(quote)[^\n"']{1,200}|[^\s"'`|;]{1,200}))"""
_SAME_COMMAND = r"(?:[^\n|;&`]{0,200}? )??"
_SIGN_IN = r"(?:[Ll]og ?[Ii]n|[Ss]ign ?[Ii]n|[Aa]uth|[Cc]red|sqlplus)[A-Za-z]{0,12}"
_SIGN_IN_WORDS = "log Log sign Sign auth Auth cred Cred sqlplus"
# Words that call for a pattern, the pattern, and how secret its `value` must look.
_PLACES = (
    # A password may itself hold `@` or `/`, so it runs to the `@` that most looks like a host's.
    (
        "://",
        r"://[^\s:/\[]{0,100}:(?!\d+(?:[/?#]|;\w+=))(?P<value>(?:(?!://)\S){1,200}?"
        r"(?=@[\w-]{1,63}\.[\w.-]{1,200}(?![\w.@-]))|[^\s/]{1,200}(?=@[\w\[$])"
        r"|(?:(?!://)\S){1,200}?(?=@\w))",
        Look.WORDS,
    ),
    ("://", r"://(?P<value>[\w.~%+=-]{20,500})(?::[^\s/@]{0,20})?@", Look.MIXED),
    # A user and a password side by side: `login("bob", "hunter2")`, "sign in as bob / hunter2".
    (
        _SIGN_IN_WORDS,
        rf"""{_SIGN_IN}[ =:]{{0,3}}[(\[]["'][\w@.+-]{{1,60}}["'], ?(?=["']){_ARGUMENT}["'][)\]]""",
        Look.MIXED,
    ),
    (
        _SIGN_IN_WORDS,
        rf"{_SIGN_IN}(?: (?:as|with|using|is|are))?:? `?[\w@.+-]{{1,60}}`?(?: / |[/:])`?"
        r"(?P<value>[A-Za-z]{4}[^\s\"'`/:.,@()_=-]{2,60})(?![^\s`,@.]|\.\w)",
        Look.MIXED,
    ),
    ("login", r"\slogin \S{1,80}\s{1,20}password (?P<value>\S{1,200})(?![^\r\n])", Look.WORDS),
    (":543 :*:", r"(?m)^[\w.*-]{1,99}:(?:543\d|\*)(?::[\w*-]{1,63}){2}:(?P<value>\S+)", Look.WORDS),
    (
        "PIN OTP CVV erification",
        r"\b(?:PIN|OTP|CVV|[Vv]erification)(?: code)?(?: is|:|=) ?(?P<value>\d{4,8})\b(?![.-]\d)",
        Look.MIXED,
    ),
    ("@tcp(", r"\w:(?P<value>[^\s:]{1,200})@tcp\(", Look.WORDS),
    (
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/\w{1,20}|/api/webhooks)/(?P<value>[\w/-]{20,})",
        Look.REFERENCE,
    ),
    (":AA", r"(?P<value>\d{8,10}:AA[\w-]{30,})", Look.REFERENCE),  # Telegram
    ("mysql mariadb", rf"(?:mysql|mariadb)\w{{0,9}} {_SAME_COMMAND}-p{_ARGUMENT}", Look.WORDS),
    (
        "login sshpass mongo sqlcmd",
        rf"(?:login|sshpass|mongo[a-z]{{0,7}}|sqlcmd) {_SAME_COMMAND}-[pP] ?"
        rf"(?![\d:]+\s){_ARGUMENT}",
        Look.WORDS,
    ),
    ("--body", rf"secret set {_SAME_COMMAND}--body[ =](?!\W?\$){_ARGUMENT}", Look.WORDS),
    ("ssh-keygen", rf"ssh-keygen {_SAME_COMMAND}-[NP] {_ARGUMENT}", Look.WORDS),
    ("ldap", rf"ldap[a-z]{{3,7}} {_SAME_COMMAND}-w {_ARGUMENT}", Look.WORDS),
    ("-p -P", rf" -[pP] ?{_ARGUMENT}", Look.RANDOM),
    ("chpasswd", r""":(?P<value>[^\s"':]{1,200})["']? ?\| ?(?:sudo )?chpasswd""", Look.WORDS),
    ("SecureString", rf"To-SecureString (?:-String )?{_ARGUMENT}", Look.MIXED),
    ("-U", r"-U ?[\w\\/.]{1,60}%(?P<value>[^\s\"'`]+)", Look.MIXED),  # Samba
    ("redis-cli", rf"redis-cli {_SAME_COMMAND}-a {_ARGUMENT}", Look.WORDS),
    (
        "curl",
        rf"""curl {_SAME_COMMAND}(?:-u|--user)[ =]?["']?[^\s:]{{0,100}}:(?P<value>[^\s"'`]+)""",
        Look.WORDS,
    ),
    (
        "-stdin --with-token",
        rf"echo (?:-n )?{_ARGUMENT}[\"']? ?\|[^\n|]{{0,200}}(?:-stdin|--with-token)",
        Look.WORDS,
    ),
)


def private_keys(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" not in text:
        return
    pattern = (
        r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----"
        r"(?!\W{0,80}END)"  # source code that only names the two markers
        r"(?:(?:(?!-----|\n#)[^`]){0,20000}-----END[A-Z0-9 ]{0,50}-----"
        # A key that was cut short ends where its headers and base64 do.
        r"|(?:(?:[\s>]|\\[rn]){1,200}"
        r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*|[A-Za-z0-9+/=]{16,}))+)"
    )
    yield from (match.span() for match in compiled(pattern).finditer(text))


def tokens(text: str) -> Iterator[Span]:
    for prefixes, rest in _TOKENS.items():
        for prefix in filter(text.__contains__, prefixes.split()):
            start = prefix.replace(".", r"\.")
            # The check for a word's start comes second, so that `re` can search for the prefix.
            edge = rf"(?:(?<![A-Za-z0-9]{start})|(?<=\\n{start}))(?<![A-Za-z0-9][_-]{start})"
            for match in compiled(rf"(?a){start}{edge}(?:{rest})").finditer(text):
                yield match.span()


def placed(text: str) -> Iterator[Span]:
    for words, pattern, least in _PLACES:
        if any(word in text for word in words.split()):
            for match in compiled(pattern).finditer(text):
                value = match["value"][:SAMPLE]
                if look(value) >= least or (least is Look.WORDS and _is_odd(value)):
                    yield match.span("value")


def _is_odd(value: str) -> bool:
    """Where only a password can stand, `a.b` and `a/b` are no references to one."""
    return bool(compiled(r"(?!xxx)\w+(?:[./@]\w+)+").fullmatch(value))


def unlabelled(text: str) -> Iterator[Span]:
    for chunk in compiled(r"(?<![^\s\"'`])[^\s\"'`]{20,}").finditer(text):
        if "://" in chunk[0] or is_path(chunk[0][:SAMPLE].strip("()[]<>,.")):
            continue
        words = compiled(r"(?a)(?<![\w+/-])[\w+/-][\w+/~-]{19,}={0,2}")
        for word in words.finditer(text, *chunk.span()):
            sample = word[0][:SAMPLE]
            if is_random(sample) and not is_public(text, word.start(), sample):
                yield word.span()
