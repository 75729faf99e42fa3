"""The syntax that ties a value to a name: `=`, a colon, a tag, or the words of a sentence."""

import re
from typing import NamedTuple

from handoff_tools.privacy.secrets.values import SAMPLE, compiled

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
        (?:[ ](?:is|was|to|by|be|as|ist|est?|é)(?:[ ](?:now|still|just))?:?|:) (?=\s)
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


class Value(NamedTuple):
    """Where a value stands in the text, and the quote that opens it."""

    start: int
    end: int
    quote: str = ""


def link_at(text: str, position: int) -> re.Match[str] | None:
    """The link that follows a name. Its `lastgroup` names the syntax."""
    return compiled(_LINK).match(text, position)


def value_at(text: str, position: int, most: int = SAMPLE) -> Value:
    """The value that follows a link, up to `most` characters of it."""
    opening = compiled(_VALUE).match(text, position)
    assert opening  # all of the pattern is optional
    start = opening.end()
    if quote := opening["quote"]:
        close = {"“": "”", "‘": "’"}.get(quote, re.escape(quote))
        inside = compiled(rf"(?:(?!{close})(?:\\.|[^\r\n]))*").match(text, start, start + most)
        assert inside
        if text[inside.end() : inside.end() + 1] not in "\r\n":
            return Value(start, inside.end(), quote)
    bare = compiled(f"{_BARE}*").match(text, start, start + most)
    assert bare
    value = bare[0].rstrip(",;.:|\\")
    if value.endswith((")", "]", "}", ">")):
        # A bracket that the value did not open belongs to the text around it.
        unopened = "".join(right for left, right in ("()", "[]", "{}", "<>") if left not in value)
        value = value.rstrip(unopened + ",;.")
    if text[position - 1] == "|":
        value = value.partition("|")[0]
    return Value(start, start + len(value))
