"""How surely a name such as `DB_PASSWORD` means a secret, and what its value must look like."""

from enum import Enum
from functools import lru_cache

from handoff_tools.privacy.secrets.values import Look, compiled, is_digest, look


class NameKind(Enum):
    """What a name says of its value."""

    PASSWORD = "a person may have chosen it, so it may be plain words"
    SECRET = "a machine made it"
    WEAK = "the word often means something else"


_SHORTEST = {NameKind.PASSWORD: 3, NameKind.SECRET: 6, NameKind.WEAK: 12}
_FOREIGN = "passwort kennwort senha contraseña пароль 密码 パスワード 비밀번호"
_PASSWORDS = f"password passwd passphrase passcode pass pwd pw psk identified {_FOREIGN}"
_PASSWORD_ENDS = "password", "passwd", "dbpass", "requirepass", "storepass", "keypass"
_SECRETS = "secret token credential cred authorization bearer"
_WEAK = "key keys auth cookie session phpsessid jsessionid sid sig signature salt pepper pat login"
_WEAK += " hmac 密钥"
STEMS = f"pass pw psk identified {_FOREIGN} 密钥 secret token cred auth bearer key cookie sess"
STEMS += " sid sig salt pepper pat login hmac"
_SECRET_KEYS = "api access secret private account auth signing encryption master license app client"
_OTHER_KEYS = "public pub publishable cache primary foreign sort partition idempotency object"
_OTHER_TOKENS = "page pagination starting next continuation cancellation max eos bos pad"
# A name that ends in one of these tells about a secret and does not hold it.
_ABOUT = """id ids name file path dir url uri endpoint type kind count length len size limit ttl
    field label prompt hint policy regex pattern header prefix env var ref arn at expiry timeout
    algorithm method mode provider format version error message sha fingerprint stdin usage
    hash digest issuer audience seconds minutes hours days source"""
# The name of a resource, or a quantity: `tls-cert-2`, `200_000`.
_RESOURCE = r"[a-z]+\d?(?:[-_](?:[a-z]+\d?|\d{1,4}))+|[\d_,]{1,9}"
_REMARK = (
    r"\w+(?:Error|Exception)|[A-Z]{2,7}|[A-Za-z][a-z]+(?:ed|ing)|EXPIRED|[A-Z]+-\d+|#\d+"
    r"|unknown|reset|optional|invalid|\d{1,5}[a-z]{0,7}"
)


@lru_cache(maxsize=1024)
def kind_of(name: str) -> NameKind | None:
    """What a name says, going by its last telling word; None if it names no secret."""
    words = [word.lower() for word in compiled(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+").findall(name)]
    if not words or words[-1] in _ABOUT.split() or words[0] == "test":
        return None
    if name in ("PWD", "PASS"):  # the shell's folder, and a test's result
        return None
    for index in reversed(range(len(words))):
        word = words[index]
        before = words[index - 1] if index else ""
        singular = word if word.endswith("ss") else word.removesuffix("s")
        if word == "tokens":  # a model's
            return None
        if singular in _PASSWORDS.split() or word.endswith(_PASSWORD_ENDS):
            is_last = index == len(words) - 1 and word == singular and name != "pass"
            return NameKind.PASSWORD if is_last else NameKind.SECRET
        if singular in _SECRETS.split() or word.endswith(("secret", "token")):
            return None if before in _OTHER_TOKENS.split() else NameKind.SECRET
        if singular.endswith("key"):
            what_for = singular.removesuffix("key") or before  # `apikey`, `api_key`
            if what_for in _SECRET_KEYS.split():
                return NameKind.SECRET
            if singular == "key" and what_for in _OTHER_KEYS.split():
                return None
        if singular in ("key", "auth") and before and name.isupper():  # `STRIPE_KEY`
            return NameKind.SECRET
    is_weak = any(word in _WEAK.split() for word in words[-2:])
    return NameKind.WEAK if is_weak else None


def is_secret(value: str, kind: NameKind, least: Look, *, is_quoted: bool = False) -> bool:
    """Whether a value is a secret, under a name of this kind and with the `least` look needed."""
    if len(value) < _SHORTEST[kind]:
        return False
    if kind is NameKind.WEAK:
        # 32 hex digits make many an API key, and neither a commit nor a SHA-256 digest.
        return look(value) is Look.RANDOM or (len(value) == 32 and is_digest(value))
    if least is Look.MIXED and not is_quoted and is_remark(value):
        return False
    if kind is NameKind.SECRET and least is not Look.WORDS and compiled(_RESOURCE).fullmatch(value):
        return False
    if " " in value and least is not Look.WORDS:
        return False
    return look(value) >= least


def is_remark(value: str) -> bool:
    """Whether a word tells what became of a secret: `expired`, `AssertionError`, `JIRA-12`."""
    return bool(compiled(_REMARK).fullmatch(value))
