"""How much a string looks like a secret, whatever stands around it."""

import re
from enum import IntEnum
from functools import cache, lru_cache

REDACTED = "[REDACTED]"
Span = tuple[int, int]
# No more of a value than this is judged, so that a long one costs no more than a short one.
SAMPLE = 160
DIGEST = r"(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{7,})"

# `re` has a cache too, but looking in it costs more than most of these matches do.
compiled = cache(re.compile)


class Look(IntEnum):
    """The weaker a label or its link to the value, the higher the value has to rank."""

    REFERENCE = 0  # $TOKEN, get_token(user), /etc/key.pem
    WORDS = 1  # swordfish, new_password
    MIXED = 2  # hunter2, or a digest
    RANDOM = 3  # x7Kq2mZp9RtW, Summer#2024


_STAND_IN = r"""(?x)
    \$\{?[A-Z_][A-Z\d_]*(?:[}:/=].*)? | \$\d | \$[{(].*[)}].* | \$(?:\{\{?|\([a-z]+) | \{[{%].*
  | (?:(?:%(?:\(\w+\))?[sdrvq]|\{\w*(?:![rs])?\})[^\w%{]*)+ | %[A-Z_\d]+%
  | (?:.*[ _-])?(?i:x{3,}|[*•.…]+) | .{0,16}(?:\.\.\.|…) | (?:\.\.\.|…)[A-Za-z]{1,30}
  | [a-z][a-z\d+]*://.* | arn:.* | (?:sha\d+|SHA\d+|md5)[:-].* | \d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?
  | [v^~]?\d+(?:\.\d+)+\S{0,8} | (?:~|\.\.?|[A-Z]:)[/\\][\w./\\ -]* | RFC-?\d+ | \d\d?-\d{1,3}
  | (?i:none|null|nil|true|false|undefined|str|string|bytes|bool|boolean|number|text|required)
  | (?i:your[ _-].*|.*[ _-]here) | (?:toolu|srvtoolu|call|msg|req)_\w+
  | [(\[]*[#@]?[\w.-]*\]\(.* | \#[\da-f]{6} | \#[\da-z]+(?:-[\da-z]+){2,} | \(\d[\d.]*[ a-z%]{0,3}\)
  | https?%3A.* | //www\..* | [a-z][a-z-]*@[v^~]?\d+(?:\.\d+){2}
"""
# These are references only if they are made of words: a password may start with `$` or hold a dot.
_WORDY_REFERENCE = r"""(?x)
    [$@:&*!]{1,2}[A-Za-z_]+(?:(?:\.|->|:)\w+)* | \$[a-z_]+\d | [#$]?\{[\w.:\[\]'"() -]*\}? | <.*>
  | <[A-Za-z-]+ | \[[A-Za-z _-]*\]? | [&*!$(]*[A-Za-z_][\w.:>?!-]*[(\[<].* | [\w.@-]*(?:/[\w.@-]*)+
  | [A-Za-z_][\w-]*(?:\??\.[A-Za-z_]\w*)+(?::\d+|!)? | --?[a-z][a-z-]*(?:=.*)? | \w+(?:::\w+)+
  | [\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+ | (?:!?\(|\$\{)[A-Za-z_]+(?:[\[.)?=].*)?
  | [*&]?(?:\[\w*\]\*?)+[A-Za-z][\w.]*(?:[({].*)?
"""
_TERM = r"""(?xi)
    (?:sha|aes|[hre]s|utf|base|oauth|argon|pbkdf|ed|rsa|[xv]|md|u?int|http|urllib)-?\d+
  | k8s | s3 | ec2 | 2fa | ^1password$
"""
# What a random word is when it is no secret: an id, a checksum, a public key or an image.
_PUBLIC = r"""(?x)
    (?:toolu|srvtoolu|call|msg|req|resp|rs|fc|chatcmpl|run|thread|asst|file|session|sha\d+|pk)[_-].*
  | [a-z]{2,10}_[A-Za-z0-9]{1,28} | AAAA[BCE].* | [0-7][0-9A-HJKMNP-TV-Z]{25} | Qm\w{44} | 0x\w+
  | _Z\w+ | \d{4}-\d\d-\d\dT[\d-]+Z?
"""
_SAID_TO_BE_PUBLIC = r"""(?x)
    (?: (?:(?i:(?<![a-z])id|sha\d*|hash|digest|checksum|integrity|etag|h1)|Id)["'`]?[ :=]{1,3}["'`]?
      | base64, | [\\.~] ) $
"""


@lru_cache(maxsize=256)
def look(value: str) -> Look:
    if REDACTED[:-1] in value or compiled(_STAND_IN).fullmatch(value):
        return Look.REFERENCE
    if not any(map(str.isalnum, value)) or is_path(value):
        return Look.REFERENCE
    if _is_unspaced_prose(value):
        return Look.WORDS
    if is_random(value):
        return Look.RANDOM
    if compiled(_WORDY_REFERENCE).fullmatch(value):
        return Look.REFERENCE
    # `Argon2id` and `oauth2_token` have digits, but are still names.
    rest = compiled(_TERM).sub("", value)
    if compiled(r"(?:[^\W\d]|[ '’/,.:?()\[\]-])*[!?]?").fullmatch(rest):
        return Look.WORDS
    signs = r"[A-Za-z]", r"\d", r"[!@#$%^&*]"
    is_chosen = len(value) >= 8 and " " not in value and all(re.search(s, value) for s in signs)
    return Look.RANDOM if is_chosen and not re.search(r"#\d+$|@v?\d+\.", value) else Look.MIXED


def _is_unspaced_prose(value: str) -> bool:
    """Chinese and Japanese put no space around a word, so a whole clause passes for one value."""
    if value.isascii() or compiled(r"[!-~]{5}").search(value):
        return False
    return len(compiled(r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]").findall(value)) > 1


def is_random(value: str) -> bool:
    """Whether it keeps changing between cases and digits, and little of it can be pronounced."""
    runs = [run for run in compiled(r"[A-Za-z0-9]+").findall(value) if not is_digest(run)]
    size = sum(map(len, runs))
    if size < 10 or " " in value or is_digest(value):
        return False
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(" ".join(runs))
    is_word = compiled(r"(?i)(?=\D{3})(?:[^aeiouy]{0,4}[aeiouy]){1,12}[^aeiouy]{0,4}").fullmatch
    spoken = sum(len(piece) for piece in pieces if is_word(piece))
    changes = len(pieces) - len(runs)
    rare = sum(map("".join(runs).lower().count, "jqxz"))
    # Random base 62 changes at about every second character, and CamelCase at every fifth.
    return changes >= 3 and changes + max(0, rare - 1) > 0.08 * size + 0.36 * spoken


def is_public(text: str, start: int, word: str) -> bool:
    """Whether a random word with no label of its own is an id, a checksum, or part of a name."""
    return bool(
        is_path(word)
        or in_arn(line_before(text, start))
        or compiled(_PUBLIC).fullmatch(word)
        or compiled(r"\.[a-z]{1,4}\b|\(").match(text, start + len(word))
        or compiled(_SAID_TO_BE_PUBLIC).search(line_before(text, start)[-20:])
    )


def in_arn(before: str) -> bool:
    """An ARN such as `arn:aws:secretsmanager:…:secret:db-a1b2c3` only names a resource."""
    return "arn:" in before and bool(compiled(r"arn:aws[\w:/-]*$").search(before))


def is_digest(value: str) -> bool:
    return bool(compiled(DIGEST).fullmatch(value))


def is_path(value: str) -> bool:
    """Base64 has slashes too, but seldom a plain word between two of them."""
    if "/" not in value or not compiled(r"[\w./@~:-]+(?:#[\w.-]+)?").fullmatch(value):
        return False
    return bool(compiled(r"(?:^|/)(?:[a-z._-]{3,}|Users)/|\.[a-z]{1,4}$").search(value))


def folded(text: str) -> str:
    """Lower case with every position kept: `İ` alone would become two characters."""
    return text.replace("İ", "i").lower()


def line_before(text: str, position: int) -> str:
    return text[max(0, position - SAMPLE) : position].rpartition("\n")[2]
