"""Secrets that a label points to.

Three things are weighed: how surely the name means a secret (`names.py`), how tightly the syntax
ties a value to it (`candidates.py`), and how the value looks (`values.py`). `PASSWORD=` takes a
plain word; `key` in a sentence takes only a random one.
"""

from collections.abc import Iterator

from handoff_tools.privacy.secrets.candidates import Candidate, holds_secret
from handoff_tools.privacy.secrets.links import link_at, value_at
from handoff_tools.privacy.secrets.names import STEMS, NameKind, is_secret, kind_of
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


def labelled(text: str) -> Iterator[Span]:
    """The secrets that stand beside, below or soon after a name."""
    lower = folded(text)
    if not any(stem in lower for stem in STEMS.split()):
        return
    done = searched = 0
    for stem in compiled(rf"(?:{STEMS.replace(' ', '|')})[a-z0-9_-]{{0,60}}").finditer(lower):
        start, end = stem.span()
        if start < done:
            continue
        if lead := compiled(r"[A-Za-z0-9_.-]*").match(text[max(0, start - 60) : start][::-1]):
            start -= lead.end()
        name = text[start:end]
        kind = _kind_at(text, start, name)
        if not kind:
            continue
        # No link reaches past this many plain words, and only a flag takes one as its value.
        is_prose = name[0] != "-" and compiled(r"(?: [a-z_]{1,30}){8} ").match(text, end)
        spans = [] if is_prose else list(_linked(text, start, name, kind))
        if not spans and end >= searched:
            searched, spans = _nearby(text, end, name, kind)
        if not spans and kind is not NameKind.WEAK:
            spans = list(_named_after(text, start, kind))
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
            kinds = [kind_of(name.strip(_PADDING)[:60]) for name in compiled(cell).findall(head[1])]
            position = head.end()
            if not any(kinds):
                continue
            while line := compiled(row).match(text, position):
                cells = list(compiled(cell).finditer(text, *line.span(1)))
                if len(cells) != len(kinds) and "|" not in head[1]:
                    break
                for kind, found in zip(kinds, cells, strict=False):
                    value = found[0].strip(_PADDING)
                    if kind and is_secret(value[:SAMPLE], kind, Look.MIXED):
                        start = found.start() + found[0].index(value)
                        yield start, start + len(value)
                position = line.end()


def _kind_at(text: str, start: int, name: str) -> NameKind | None:
    """What a name says where it stands. "API key" and "public key" say more than "key" does."""
    if name.lower() == "key" and text[start - 1 : start] == " ":
        word_before = text[max(0, start - 12) : start - 1].rpartition(" ")[2]
        name = f"{word_before.lower()}_{name}"
    if name.lower() == "passe" and text[max(0, start - 7) : start].lower() == "mot de ":
        name = "password"
    kind = kind_of(name)
    if kind and text[start - 1 : start] == ":" and in_arn(line_before(text, start)):
        return None
    return kind


def _linked(text: str, position: int, name: str, kind: NameKind) -> Iterator[Span]:
    """The value that the syntax ties to the name at `position`, if it is a secret."""
    before = line_before(text, position)
    link = link_at(text, position + len(name))
    if not link:
        if before.startswith("#"):  # a heading
            yield from _below(text, position + len(name), kind)
        return
    if block := compiled(r" {1,9}[|>][+-]?\r?\n").match(text, link.end()):
        if kind is not NameKind.WEAK:
            yield from _block(text, block.end(), len(before), kind)
        return
    start, end, quote = value_at(text, link.end())
    if start == end and not quote:
        yield from _below(text, link.end(), kind)
        return
    after = text[end : end + 1]
    syntax = link.lastgroup or ""
    if holds_secret(Candidate(before, name, link[0], quote, text[start:end], after, kind, syntax)):
        if end - start >= SAMPLE - 10:  # only its start was judged
            end = value_at(text, link.end(), most=len(text)).end
        yield start, end


def _block(text: str, start: int, indent: int, kind: NameKind) -> Iterator[Span]:
    """A YAML block scalar: the lines that are indented further than its name."""
    first = compiled(r"( {1,200})([^\r\n]+)").match(text, start)
    least = Look.WORDS if kind is NameKind.PASSWORD else Look.MIXED
    if first and len(first[1]) > indent and is_secret(first[2][:SAMPLE], kind, least):
        end = first.end()
        while line := compiled(r"\r?\n( +)[^\r\n]+").match(text, end):
            if len(line[1]) < len(first[1]):
                break
            end = line.end()
        yield first.start(2), end


def _below(text: str, position: int, kind: NameKind) -> Iterator[Span]:
    """A value that has the line under its label to itself."""
    line = compiled(rf" {{0,9}}\r?\n(?:[\s>`-]|(?<=```)\w{{1,9}}\n){{0,40}}({_WORD})`?(?![^\r\n])")
    if (found := line.match(text, position)) and is_secret(found[1][:SAMPLE], kind, Look.MIXED):
        yield found.span(1)


def _named_after(text: str, position: int, kind: NameKind) -> Iterator[Span]:
    """As in "use hunter2 as the password"."""
    before = line_before(text, position)
    if not any(word in before[-40:] for word in (" as ", " is ", " for ")):
        return
    pattern = r"""(?<!\S)["'`]?([^\s"'`]+)["'`]? (?:as|is|for) (?:the|my|our|your) (?:\w+ ){0,2}$"""
    if found := compiled(pattern).search(before):
        least = Look.MIXED if kind is NameKind.PASSWORD else Look.RANDOM
        if is_secret(found[1], kind, least) and not is_digest(found[1]):
            yield position - len(before) + found.start(1), position - len(before) + found.end(1)


def _rest_of_list(text: str, position: int) -> Iterator[Span]:
    """The random words that follow a secret, as in "keys: A, B and C"."""
    following = compiled(r"""["']?(?:,\s{0,40}|\n {0,40}- | and | or )["']?""" + f"({_WORD})")
    while item := following.match(text, position):
        value = item[1].rstrip(".")
        if look(value[:SAMPLE]) is not Look.RANDOM or is_public(text, item.start(1), value):
            return
        position = item.start(1) + len(value)
        yield item.start(1), position


def _nearby(text: str, position: int, name: str, kind: NameKind) -> tuple[int, list[Span]]:
    """Random words soon after a label, whatever the syntax, and how far the search went.

    The search ends with the line or the sentence, unless that announces what comes below.
    """
    reach = compiled(_REACH).match(text, position)
    assert reach
    is_cookie = name.lower().endswith("cookie") and text.startswith(":", position)
    is_assigned = kind is not NameKind.WEAK and compiled(r" {0,80}:?=[^=]").match(text, position)
    spans = []
    for word in compiled(_WORD).finditer(text, position, reach.end() + SAMPLE):
        start = word.start()
        value = word[0].rstrip(".")
        if "&" in value and text.startswith("=", word.end()):
            continue  # it spans two parameters of a URL
        if start >= reach.end() or (REDACTED in text[position:start] and not is_cookie):
            break
        if is_cookie and text[start - 1] == "=" and len(value) >= 16:
            must_go = look(value) >= Look.MIXED
        elif is_assigned and text[start - 1] in "\"'" and text[start - 2] != "[":
            # A literal in the expression: `secret = env.SECRET || "hunter22"`.
            must_go = is_secret(value, NameKind.SECRET, Look.MIXED) and not value.isupper()
        else:
            is_hex_key = kind is NameKind.SECRET and len(value) == 32 and is_digest(value)
            stands_out = is_hex_key or look(value) is Look.RANDOM
            must_go = stands_out and not is_public(text, start, value)
        if must_go and start > position:
            whole = compiled(_WORD).match(text, start)
            assert whole
            spans.append((start, start + len(whole[0].rstrip("."))))
            if not is_cookie:
                break
    return reach.end(), spans
