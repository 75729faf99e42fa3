"""Whether the value that stands beside a name is the secret, or only talk or code about one."""

import re
from collections.abc import Callable
from typing import NamedTuple

from handoff_tools.privacy.secrets.names import NameKind, is_remark, is_secret
from handoff_tools.privacy.secrets.values import Look, compiled, is_digest, look


class Candidate(NamedTuple):
    """A name and its value, with the parts of their line in the order in which they stand."""

    before: str
    name: str
    link: str
    quote: str
    value: str
    after: str  # one character
    kind: NameKind
    syntax: str  # a group of the pattern in `links.py`

    @property
    def is_string(self) -> bool:
        """Whether the value is in quotation marks. Backticks only mark code."""
        return self.quote not in ("", "`")

    @property
    def is_in_sentence(self) -> bool:
        """Whether only words or a space stand between the name and the value."""
        return self.syntax in ("said", "space")

    @property
    def names_a_secret(self) -> bool:
        """Whether the value is itself a word such as `password`, as a variable's name is."""
        return bool(re.search(r"(?i)passw|passphrase|secret|token|pwd", self.value))

    @property
    def ends_line(self) -> bool:
        """Whether the value is closed by its quote or by the end of the line."""
        return bool(self.quote) or self.after in "\r\n"


def holds_secret(found: Candidate) -> bool:
    """Whether the value must go."""
    if len(found.value) < 3 or look(found.value) is Look.REFERENCE:
        return False
    if any(rule(found) for rule in _HARMLESS):
        return False
    is_quoted = found.is_string and found.syntax != "said"
    return is_secret(found.value, found.kind, _least_look(found), is_quoted=is_quoted)


def _is_next_word(found: Candidate) -> bool:
    """Yes: "password rotation". No: `--password swordfish`."""
    is_bare = found.syntax == "space" and not found.quote
    return is_bare and found.name[0] != "-" and look(found.value) is Look.WORDS


def _is_passed_on(found: Candidate) -> bool:
    """Yes: "Pass `onDone={close}` to it", 'pass `"x"` through'. No: "user bob, pass `hunter2`"."""
    if found.name.lower() != "pass" or found.syntax != "space" or found.quote != "`":
        return False
    return bool(compiled(r"""["'][a-z_ -]*["']|(?:\w+=)?\{[\w.]*\}""").fullmatch(found.value))


def _closes_a_prompt(found: Candidate) -> bool:
    """Yes: `ask("Password: ", "hidden")`, where the quote opens no value."""
    is_in_string = found.before.endswith(("'", '"')) and not found.link.strip(" :=")
    return is_in_string and bool(found.quote) and found.value[0] in ", )"


def _names_a_commit(found: Candidate) -> bool:
    """Yes: "Refresh token: 9fceb02", "token fixed by <hash>". No: `token=9fceb02`."""
    is_prose = found.syntax in ("colon", "said", "space") and found.name.isalpha()
    if not is_prose or found.is_string or not is_digest(found.value) or found.value.isdigit():
        return False
    if re.search(r"(?i)md5|sha\d|hash|digest|checksum|commit", found.before + found.link):
        return True
    is_far = found.syntax == "said" and not re.search(r"(?:is|was|\|):?$|^ to$", found.link)
    return len(found.value) <= 12 or (is_far and len(found.value) in (36, 40, 64))


def _is_not_sql(found: Candidate) -> bool:
    """Yes: "identified by bisect2". No: `identified by 'hunter2'`."""
    return found.name == "identified" and found.quote not in ("'", '"')


def _is_variable_or_caption(found: Candidate) -> bool:
    """Yes: `token = token2`, `<label for="password">Password</label>`. No: `TOKEN = token2`."""
    is_spaced = found.syntax in ("sign", "colon") and not found.quote and found.link != "="
    if found.name.isupper() or not (is_spaced or found.syntax == "tag"):
        return False
    return bool(compiled(r"(?i)password|(?:pwd?|token)\d?").fullmatch(found.value))


_HARMLESS = (
    _is_next_word,
    _is_passed_on,
    _closes_a_prompt,
    _names_a_commit,
    _is_not_sql,
    _is_variable_or_caption,
)


def _least_look(found: Candidate) -> Look:
    """How much like a secret the value must look. The tighter the syntax, the less."""
    may_be_words = found.kind is NameKind.PASSWORD or _sets_a_secret(found)
    if may_be_words and _takes_words(found):
        return Look.WORDS
    if found.syntax == "space" and not found.quote and not _is_argument(found):
        return Look.RANDOM
    return Look.MIXED


def _sets_a_secret(found: Candidate) -> bool:
    """Yes: `JWT_SECRET=changeme`. No: `token = "plus"`, which is a parser's."""
    name = found.name
    if found.kind is not NameKind.SECRET or found.syntax != "sign" or name.upper().endswith("_KEY"):
        return False
    return "secret" in name.lower() or (name.isupper() and found.link == "=")


def _is_argument(found: Candidate) -> bool:
    """Whether a space ties the value. Yes: `--token hunter22`. No: "the token hunter22"."""
    is_flag_or_setting = not found.name.isalpha()
    begins_line = not found.before.strip()
    is_sure = found.kind is NameKind.PASSWORD or found.name == "Bearer"
    return is_flag_or_setting or begins_line or is_sure


def _takes_words(found: Candidate) -> bool:
    """Whether plain words here are the secret itself, and not a variable, a type or a remark."""
    if found.name == "Pass" and found.is_in_sentence:  # the verb: "Pass `strict` to the parser"
        return False
    if found.is_string:
        return _as_a_string(found)
    is_constant = found.value.isupper() and "_" in found.value
    if is_constant or " " in found.value:
        return False
    rule = _RULE_FOR_WORDS.get(found.syntax)
    return bool(rule and rule(found))


def _as_a_string(found: Candidate) -> bool:
    """Yes: `password = "open sesame"`. No: `password = "Enter a password"`, which is a message."""
    value = found.value
    is_message = found.names_a_secret and (" " in value or value.lower() in found.name.lower())
    is_prompt = value.rstrip().endswith(":")
    is_quotation = found.is_in_sentence and " " in value
    return not (is_message or is_prompt or is_quotation)


def _after_a_sign(found: Candidate) -> bool:
    """Yes: `password = swordfish`, alone on its line. No: `self.password = entered`."""
    if found.link == "=":
        return _after_a_tight_sign(found)
    is_code = bool(found.before) or found.names_a_secret or "." in found.name
    return (
        _is_chosen_word(found.value) and found.value.islower() and found.ends_line and not is_code
    )


def _after_a_tight_sign(found: Candidate) -> bool:
    """Yes: `password=swordfish`. No: `connect(password=entered)`."""
    is_argument = found.after in (",", ")") or found.names_a_secret or "_" in found.value
    return found.name.isupper() or not is_argument


def _after_a_colon(found: Candidate) -> bool:
    """Yes: `- Password: swordfish`. No: "Check password: swordfish", `password: SecretStr`."""
    has_own_line = not found.before.strip(" \t-*>") or found.name.isupper() or "_" in found.name
    is_type = bool(re.fullmatch(r"(?:[A-Z][a-z]+){2,}", found.value))
    return _is_chosen_word(found.value) and found.ends_line and has_own_line and not is_type


def _inside_a_tag(_: Candidate) -> bool:
    """Always: `<password>swordfish</password>`."""
    return True


def _said_in_a_sentence(found: Candidate) -> bool:
    """Yes: "the password is `swordfish`". No: "the password is incorrect"."""
    is_passphrase = found.value.islower() and found.value.count("-") >= 3
    is_marked = bool(found.quote) or is_passphrase
    return found.link == " is" and is_marked and _is_chosen_word(found.value)


def _after_a_space(found: Candidate) -> bool:
    """Yes: `--password swordfish`, "with password `swordfish`". No: `--password PASSWORD`."""
    value = found.value
    if found.names_a_secret:
        return False
    if found.name.startswith("--"):
        return len(value) > 5
    return bool(found.quote) and _is_chosen_word(value) and value.isalpha() and value.islower()


def _is_chosen_word(value: str) -> bool:
    """Yes: `swordfish`. No: `wrong`, `expired`, `from_env`."""
    return len(value) >= 6 and "_" not in value and not is_remark(value)


_RULE_FOR_WORDS: dict[str, Callable[[Candidate], bool]] = {
    "sign": _after_a_sign,
    "colon": _after_a_colon,
    "pair": _after_a_colon,
    "tag": _inside_a_tag,
    "said": _said_in_a_sentence,
    "space": _after_a_space,
}
