"""Secrets that a label points to.

Three things are weighed: how surely the name means a secret, how tightly the syntax ties a value
to it, and how the value looks. `PASSWORD=` takes a plain word; `key` in a sentence takes only a
random one.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache

from handoff_tools.privacy.secrets.values import (
    REDACTED,
    SAMPLE,
    Look,
    Span,
    compiled,
    folded,
    in_arn,
    is_digest,
    is_public,
    line_before,
    look,
)


class Label(Enum):
    PASSWORD = "a person may have chosen it, so it may be plain words"
    SECRET = "a machine made it"
    WEAK = "the word often means something else"


_FOREIGN = "passwort kennwort senha contraseña пароль 密码 パスワード 비밀번호"
_PASSWORDS = f"password passwd passphrase passcode pass pwd pw psk identified {_FOREIGN}"
_PASSWORD_ENDS = "password", "passwd", "dbpass", "requirepass", "storepass", "keypass"
_SECRETS = "secret token credential cred authorization bearer"
_WEAK = "key keys auth cookie session phpsessid jsessionid sid sig signature salt pepper pat login"
_WEAK += " hmac 密钥"
_STEMS = f"pass pw psk identified {_FOREIGN} 密钥 secret token cred auth bearer key cookie sess"
_STEMS += " sid sig salt pepper pat login hmac"
_SECRET_KEYS = "api access secret private account auth signing encryption master license app client"
_OTHER_KEYS = "public pub publishable cache primary foreign sort partition idempotency object"
_OTHER_TOKENS = "page pagination starting next continuation cancellation max eos bos pad"
# A name that ends in one of these tells about a secret and does not hold it.
_ABOUT = """id ids name file path dir url uri endpoint type kind count length len size limit ttl
    field label prompt hint policy regex pattern header prefix env var ref arn at expiry timeout
    algorithm method mode provider format version error message sha fingerprint stdin usage
    hash digest issuer audience seconds minutes hours days source"""

_CLOSE = r"""[\\"'`*\[\])]{0,6}"""
# What may stand between a name and its value. The first that fits is taken.
_LINK = rf"""(?xi)
    (?P<pair> {_CLOSE} (?:[\s,{{]|\\n|</\w{{1,9}}>){{1,80}}
        (?:\w{{1,20}}(?::|[ ]{{1,20}}=)[ ](?:\w{{1,20}}|"[^"\n]{{0,80}}")\s{{1,80}}){{0,3}}
        [\\"'<]{{0,3}} (?:[a-z]{{0,12}}value|default|string) [\\"']{{0,3}} [ ]{{0,40}} [:=>] )
  | (?P<sign> {_CLOSE} (?:(?:\??:[ ]?|[ ])[&\w.\[\]<>|' ]{{0,30}}?(?:str|string|\])[\]?]?(?=[ ]=))?
        [ \t]{{0,80}} (?:[:?+]?=(?![=>~])|=>|<-) | [ ]for[ ]\S{{1,80}}[ ]= )
  | (?P<colon> {_CLOSE} (?:[ ]\([^()\n]{{1,30}}\){_CLOSE})? [ \t]{{0,80}} (?::(?!:)|：)
        (?:\*\*(?=\s))? )
  | (?P<call> (?:\\?["'][ ]?,[ ]?|\(|[ ]={{2,3}}[ ]) (?=\\?["']) )
  | (?P<tag> (?:["']|[ ][^<>\n]{{1,60}})? > (?:<!\[CDATA\[|(?=[^<]{{1,500}}</)\s{{0,80}}) )
  | (?P<said> {_CLOSE} (?:[ ](?:[\w@.'-]{{1,30}}|\([^()\n]{{1,30}}\))){{0,5}}?
        (?:[ ](?:is|was|to|by|be|as)(?:[ ](?:now|still|just))?:?|:) (?=\s)
      | 's(?=[ ]) | {_CLOSE} [ ]{{0,80}} (?:[|→—–是]|->|-(?=[ ])) )
  | (?P<space> {_CLOSE} (?=[ \t]) (?![ ][a-z_-]{{1,30}}=[^=\s]) )
"""
_VALUE = rf"""(?x)
    [ \t]{{0,80}} (?:\*\*(?=[^\s*]{{1,{SAMPLE}}}\*\*))?
    (?:(?:(?:new[ ])?[A-Z]\w{{1,20}}(?:(?:::|\.)(?:from|new|of))?|\[\]byte)\((?=["'])
      | [bruN@\[](?=["']))?
    (?P<quote>\\{{0,3}}(?:\"\"\"|["'`])|[“‘])? (?P<scheme>(?i:bearer|basic|token|bot|apikey)[ ])?
"""
_BARE = r"""(?:(?!\\[nr"]|</|\]\]>|[&;,][\w .-]{1,40}=|\*\*(?:\s|$))[^\s"'`，。])"""
_REACH = r"(?:(?!\. )[^\n]){0,100}(?:(?<=[:=(\[\\])\n(?:```\w{0,20}\n|\s){0,40}[^\n]{0,9})?"
_WORD = r"""(?![*.])[^\s"'`,;:=|()<>\[\]{}\\]{8,}(?<!\*)(?:==?(?![^\s"'`,;)]))?"""
_PADDING = " *`\"'\r\n"
_NEXT_LINE = r"\r?\n([^\n]+)"
# A table's header, one of its rows, and one cell of either.
_TABLES = (
    (r"(?m)^(?=.*\|)(.+)\n[|:+ ]*-[|:+ -]*(?=\r?$)", r"\r?\n(?=.*\|)(.+)", r"(?<![^|\n])[^|]*"),
    (r'(?m)^([\w"]+(?:[,;\t][\w"][\w" ]*)+)(?=\r?$)', _NEXT_LINE, r"(?<![^,;\t\n])[^,;\t]*"),
    (r"(?m)^([A-Z][\w-]*(?:  +[A-Z][\w-]*(?: \w+)?)+) *(?=\r?$)", _NEXT_LINE, r"\S+(?: \S+)*"),
    (
        r"""\(([\w\s,"`]{1,500})\)\s{0,40}(?:VALUES|values)""",
        r"[\s,]{0,40}\(((?:'[^'\n]{0,200}'|\(\)|[^()']){1,200})\)",
        r"'[^']*'|[^\s,]+",
    ),
)
# A resource's name or a quantity: `tls-cert-2`, `200_000`.
_NAME = r"[a-z]+\d?(?:[-_](?:[a-z]+\d?|\d{1,4}))+|[\d_,]{1,9}"
_REMARK = (
    r"\w+(?:Error|Exception)|[A-Z]{2,7}|[A-Za-z][a-z]+(?:ed|ing)|EXPIRED|[A-Z]+-\d+|#\d+"
    r"|unknown|reset|optional|invalid|\d{1,5}[a-z]{0,7}"
)


def labelled(text: str) -> Iterator[Span]:
    lower = folded(text)
    if not any(stem in lower for stem in _STEMS.split()):
        return
    done = searched = 0
    for stem in compiled(rf"(?:{_STEMS.replace(' ', '|')})[a-z0-9_-]{{0,60}}").finditer(lower):
        start, end = stem.span()
        if start < done:
            continue
        lead = compiled(r"[A-Za-z0-9_.-]*").match(text[max(0, start - 60) : start][::-1])
        start -= lead.end() if lead else 0
        name = text[start:end]
        # "API key" and "public key" say more than "key" does.
        kind = text[max(0, start - 12) : start].split(" ")[-2:] if name.lower() == "key" else []
        label = _label(f"{kind[0].lower()}_{name}" if kind[1:] == [""] else name)
        if not label or (text[start - 1 : start] == ":" and in_arn(line_before(text, start))):
            continue
        # No link reaches past this many plain words, and only a flag takes one as its value.
        is_prose = name[0] != "-" and compiled(r"(?: [a-z_]{1,30}){8} ").match(text, end)
        spans = [] if is_prose else list(_linked(text, name, (start, end), label))
        if not spans and end >= searched:
            searched, spans = _nearby(text, end, name, label)
        if not spans and label is not Label.WEAK:
            spans = list(_named_after(text, start, label))
        if spans:
            spans += _rest_of_list(text, spans[-1][1])
            done = spans[-1][1]
        yield from spans


def columns(text: str) -> Iterator[Span]:
    """The cells that stand under a label: in markdown, CSV, aligned output or an SQL insert."""
    lower = folded(text)
    if not any(stem in lower for stem in ("pass", "pw", "secret", "token", "cred", "key")):
        return
    for header, row, cell in _TABLES:
        position = 0
        while head := compiled(header).search(text, position):
            labels = [_label(name.strip(_PADDING)[:60]) for name in compiled(cell).findall(head[1])]
            position = head.end()
            if not any(labels):
                continue
            while line := compiled(row).match(text, position):
                cells = list(compiled(cell).finditer(text, *line.span(1)))
                if len(cells) != len(labels) and "|" not in head[1]:
                    break
                for label, found in zip(labels, cells, strict=False):
                    value = found[0].strip(_PADDING)
                    if label and _is_secret(value[:SAMPLE], label, Look.MIXED):
                        start = found.start() + found[0].index(value)
                        yield start, start + len(value)
                position = line.end()


@lru_cache(maxsize=1024)
def _label(name: str) -> Label | None:
    words = [word.lower() for word in compiled(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+").findall(name)]
    if not words or words[-1] in _ABOUT.split() or words[0] == "test":
        return None
    for index in reversed(range(len(words))):
        word, before = words[index], words[index - 1] if index else ""
        single = word if word.endswith("ss") else word.removesuffix("s")
        if word == "tokens" or name in ("PWD", "PASS"):
            return None
        if single in _PASSWORDS.split() or word.endswith(_PASSWORD_ENDS):
            is_last = index == len(words) - 1 and word == single and name != "pass"
            return Label.PASSWORD if is_last else Label.SECRET
        if single in _SECRETS.split() or word.endswith(("secret", "token")):
            return None if before in _OTHER_TOKENS.split() else Label.SECRET
        if single.endswith("key") and (kind := single[:-3] or before) in _SECRET_KEYS.split():
            return Label.SECRET
        if single == "key" and kind in _OTHER_KEYS.split():
            return None
        if single in ("key", "auth") and before and name.isupper():
            return Label.SECRET
    is_weak = any(word in _WEAK.split() for word in words[-2:])
    return Label.WEAK if is_weak else None


def _linked(text: str, name: str, at: Span, label: Label) -> Iterator[Span]:
    """The value that the syntax ties to the name, if it is a secret."""
    before = line_before(text, at[0])
    if not (link := compiled(_LINK).match(text, at[1])):
        if before.startswith("#"):
            yield from _below(text, at[1], label)
        return
    if block := compiled(r" {1,9}[|>][+-]?\r?\n").match(text, link.end()):
        if label is not Label.WEAK:
            yield from _block(text, block.end(), len(before), label)
        return
    start, end, quote = _value(text, link.end())
    if start == end and not quote:
        yield from _below(text, link.end(), label)
        return
    value, kind = text[start:end], link.lastgroup
    if len(value) < 3 or look(value) is Look.REFERENCE:
        return
    if kind == "space" and not quote and name[0] != "-" and look(value) is Look.WORDS:
        return  # the next word of a sentence
    if quote and link[0].strip(" :=") == "" and before.endswith(("'", '"')) and value[:1] in ", )":
        return  # the quote closes a prompt such as "Password: "
    is_plain = label is Label.PASSWORD or (label is Label.SECRET and _is_setting(name, link))
    if is_plain and _takes_words(name, before, link, (start, end), quote):
        least = Look.WORDS
    elif kind == "space" and not (quote or _is_command(name, before, label)):
        least = Look.RANDOM
    else:
        least = Look.MIXED
    is_prose = kind in ("colon", "said", "space") and name.isalpha() and quote in ("", "`")
    if is_prose and is_digest(value) and not value.isdigit():
        # "Refresh token: 9fceb02" and "token fixed by <hash>" name commits.
        is_far = kind == "said" and not re.search(r"(?:is|was|\|):?$|^ to$", link[0])
        is_sum = re.search(r"(?i)md5|sha\d|hash|digest|checksum|commit", before + link[0])
        if is_sum or len(value) <= 12 or (is_far and len(value) in (36, 40, 64)):
            return
    # SQL's keyword, and not "identified by bisecting"
    if name == "identified" and quote not in ("'", '"'):
        return
    # `token = token2`, and the caption in `<label for="password">Password</label>`
    is_code = kind == "tag" or (kind in ("sign", "colon") and not quote and link[0] != "=")
    if (
        is_code
        and not name.isupper()
        and compiled(r"(?i)password|(?:pwd?|token)\d?").fullmatch(value)
    ):
        return
    if _is_secret(value, label, least, is_quoted=quote not in ("", "`") and kind != "said"):
        if end - start >= SAMPLE - 10:
            end = _value(text, link.end(), len(text))[1]
        yield start, end


def _value(text: str, position: int, most: int = SAMPLE) -> tuple[int, int, str]:
    """Where the value at `position` starts and ends, and the quote around it."""
    opening = compiled(_VALUE).match(text, position)
    assert opening  # all of the pattern is optional
    start, quote = opening.end(), opening["quote"] or ""
    if quote:
        close = {"“": "”", "‘": "’"}.get(quote, re.escape(quote))
        inside = compiled(rf"(?:(?!{close})(?:\\.|[^\r\n]))*").match(text, start, start + most)
        assert inside
        if text[inside.end() : inside.end() + 1] not in "\r\n":
            return start, inside.end(), quote
    bare = compiled(f"{_BARE}*").match(text, start, start + most)
    assert bare
    value = bare[0].rstrip(",;.:|\\")
    if value.endswith((")", "]", "}", ">")):
        # A bracket that the value did not open belongs to the text around it.
        unopened = "".join(right for left, right in ("()", "[]", "{}", "<>") if left not in value)
        value = value.rstrip(unopened + ",;.")
    if text[position - 1] == "|":
        value = value.partition("|")[0]
    return start, start + len(value), ""


def _is_setting(name: str, link: re.Match[str]) -> bool:
    """`JWT_SECRET=changeme` sets a secret, while `token = "plus"` is a parser's."""
    is_named = "secret" in name.lower() or (name.isupper() and link[0] == "=")
    return is_named and link.lastgroup == "sign" and not name.upper().endswith("_KEY")


def _is_command(name: str, before: str, label: Label) -> bool:
    """Whether a space ties the value: after a flag, a setting's name, or the start of a line."""
    return not name.isalpha() or not before.strip() or label is Label.PASSWORD or name == "Bearer"


def _takes_words(name: str, before: str, link: re.Match[str], at: Span, quote: str) -> bool:
    """Whether plain words here are the secret itself, and not a variable, a type or a remark."""
    text, kind = link.string, link.lastgroup
    value, after = text[at[0] : at[1]], text[at[1] : at[1] + 1]
    names_one = bool(re.search(r"(?i)passw|passphrase|secret|token|pwd", value))
    if name == "Pass" and kind in ("said", "space"):
        return False  # the verb
    if quote not in ("", "`"):
        is_message = names_one and (" " in value or value.lower() in name.lower())
        is_message = is_message or value.rstrip().endswith(":")
        return not is_message and (kind not in ("said", "space") or " " not in value)
    if " " in value or (value.isupper() and "_" in value):
        return False
    if link[0] == "=":
        return name.isupper() or not (after in (",", ")") or names_one or "_" in value)
    if kind == "tag" or (kind == "space" and name.startswith("--")):
        return kind == "tag" or (len(value) > 5 and not names_one)
    if len(value) < 6 or compiled(_REMARK).fullmatch(value) or "_" in value:
        return False
    if kind == "said":
        return link[0] == " is" and (bool(quote) or (value.count("-") > 2 and value.islower()))
    if kind == "space":
        return bool(quote) and value.isalpha() and value.islower() and not names_one
    ends_line = bool(quote) or after in "\r\n"
    if kind == "sign":
        return ends_line and not (before or names_one or "." in name) and value.islower()
    is_own_line = not before.strip(" \t-*>") or name.isupper() or "_" in name
    is_type = bool(re.fullmatch(r"(?:[A-Z][a-z]+){2,}", value))
    return kind in ("colon", "pair") and ends_line and is_own_line and not is_type


def _is_secret(value: str, label: Label, least: Look, *, is_quoted: bool = False) -> bool:
    if len(value) < (3 if label is Label.PASSWORD else 6 if label is Label.SECRET else 12):
        return False
    if label is Label.WEAK:
        # 32 hex digits make many an API key, and neither a commit nor a SHA-256 digest.
        return look(value) is Look.RANDOM or (len(value) == 32 and is_digest(value))
    if least is Look.MIXED and not is_quoted and compiled(_REMARK).fullmatch(value):
        return False
    if label is Label.SECRET and least is not Look.WORDS and compiled(_NAME).fullmatch(value):
        return False
    if " " in value and least is not Look.WORDS:
        return False
    return look(value) >= least


def _block(text: str, start: int, indent: int, label: Label) -> Iterator[Span]:
    """A YAML block scalar: the lines that are indented further than its name."""
    first = compiled(r"( {1,200})([^\r\n]+)").match(text, start)
    least = Look.WORDS if label is Label.PASSWORD else Look.MIXED
    if first and len(first[1]) > indent and _is_secret(first[2][:SAMPLE], label, least):
        end = first.end()
        while line := compiled(r"\r?\n( +)[^\r\n]+").match(text, end):
            if len(line[1]) < len(first[1]):
                break
            end = line.end()
        yield first.start(2), end


def _below(text: str, position: int, label: Label) -> Iterator[Span]:
    """A value that has the line under its label to itself."""
    line = compiled(rf" {{0,9}}\r?\n(?:[\s>`-]|(?<=```)\w{{1,9}}\n){{0,40}}({_WORD})`?(?![^\r\n])")
    if (found := line.match(text, position)) and _is_secret(found[1][:SAMPLE], label, Look.MIXED):
        yield found.span(1)


def _named_after(text: str, position: int, label: Label) -> Iterator[Span]:
    """As in "use hunter2 as the password"."""
    before = line_before(text, position)
    if not any(word in before[-40:] for word in (" as ", " is ", " for ")):
        return
    pattern = r"""(?<!\S)["'`]?([^\s"'`]+)["'`]? (?:as|is|for) (?:the|my|our|your) (?:\w+ ){0,2}$"""
    if found := compiled(pattern).search(before):
        least = Look.MIXED if label is Label.PASSWORD else Look.RANDOM
        if _is_secret(found[1], label, least) and not is_digest(found[1]):
            yield position - len(before) + found.start(1), position - len(before) + found.end(1)


def _rest_of_list(text: str, position: int) -> Iterator[Span]:
    following = compiled(r"""["']?(?:,\s{0,40}|\n {0,40}- | and | or )["']?""" + f"({_WORD})")
    while item := following.match(text, position):
        value = item[1].rstrip(".")
        if look(value[:SAMPLE]) is not Look.RANDOM or is_public(text, item.start(1), value):
            return
        position = item.start(1) + len(value)
        yield item.start(1), position


def _nearby(text: str, position: int, name: str, label: Label) -> tuple[int, list[Span]]:
    """Random words soon after a label, whatever the syntax, and how far the search went.

    The search ends with the line or the sentence, unless that announces what comes below.
    """
    reach = compiled(_REACH).match(text, position)
    assert reach
    is_cookie = name.lower().endswith("cookie") and text.startswith(":", position)
    is_assigned = label is not Label.WEAK and compiled(r" {0,80}:?=[^=]").match(text, position)
    spans = []
    for word in compiled(_WORD).finditer(text, position, reach.end() + SAMPLE):
        start, value = word.start(), word[0].rstrip(".")
        if "&" in value and text.startswith("=", word.end()):
            continue  # it spans two parameters of a URL
        if start >= reach.end() or (REDACTED in text[position:start] and not is_cookie):
            break
        if is_cookie and text[start - 1] == "=" and len(value) >= 16:
            is_secret = look(value) >= Look.MIXED
        elif is_assigned and text[start - 1] in "\"'" and text[start - 2] != "[":
            # A literal in the expression: `secret = env.SECRET || "hunter22"`.
            is_secret = _is_secret(value, Label.SECRET, Look.MIXED) and not value.isupper()
        else:
            is_hex_key = label is Label.SECRET and len(value) == 32 and is_digest(value)
            stands_out = is_hex_key or look(value) is Look.RANDOM
            is_secret = stands_out and not is_public(text, start, value)
        if is_secret and start > position:
            whole = compiled(_WORD).match(text, start)
            assert whole
            spans.append((start, start + len(whole[0].rstrip("."))))
            if not is_cookie:
                break
    return reach.end(), spans
