"""What can be told from the wording of a prompt or a reply."""

import re

_GOES_ON = (
    r"(?:(?:ok(?:ay)?|yes|so|now|hi|hey|please|let'?s|can you|could you)\W+){0,3}"
    r"(?:continue|carry on|go on|go ahead|keep going|proceed|resume|pick (?:\w+ )?up|try again"
    r"|finish (?:it|up|this|that|the (?:job|task|work|rest))|where (?:were|are) we"
    r"|what(?:'s| is) next|retry"
    r"|weiter\w*|mach weiter|contin[uú][aeo]\w*|sigue|продолж\w+|继续|続け\w*|続き\w*|계속\w*)\b"
)
_RULE = (
    r"\b(?:don'?t|do not|never|always|must|only|not?|stop|instead|avoid|without|leave|keep|wait"
    r"|actually|rather|should(?:n'?t)?|make sure|prefer|remember|revert|undo|wrong)\b"
)
_ANNOUNCES = r"\b(?:let me(?! know)|let's|i'll|i will|i need to)\b|^now\b"
_PENDING = r"(?im)^[\W\d]{0,12}(?:pending tasks|<task_state>|(?:optional )?next steps?\b|remaining)"
_SHORT = 8  # words


def goes_on(prompt: str) -> bool:
    """Whether a prompt opens by asking to carry on."""
    return bool(re.match(_GOES_ON, prompt.strip()[:100].lower()))


def is_short(prompt: str) -> bool:
    """Whether a prompt may mean nothing without the reply that it answers."""
    return len(prompt) < 80 and len(prompt.split()) <= _SHORT


def says_nothing_new(prompt: str) -> bool:
    """Whether a prompt is a bare "continue"."""
    rest = (
        r"(?:\W+(?:please|now|from|where|you|we|left|off|with|the|it|task|work|working|that))*\W*"
    )
    return bool(re.fullmatch(_GOES_ON + rest, prompt.strip()[:100].lower()))


def sounds_like_a_rule(prompt: str) -> bool:
    """Whether words may restrict or correct, and so outlast their turn."""
    return bool(re.search(_RULE, prompt.lower()))


def announces_a_step(reply: str) -> bool:
    """Whether a reply leads up to a call, for a client that does not say how it ended."""
    last = re.split(r"[.!?]\s+|\n", reply[-300:].strip().lower())[-1]
    return last.endswith(":") or (not last.endswith("?") and bool(re.search(_ANNOUNCES, last)))


def question_in(reply: str) -> str:
    """The end of a reply, from its closing question's paragraph on; empty if it asks nothing."""
    paragraphs = reply.strip().split("\n\n")[-3:]
    for number in reversed(range(len(paragraphs))):
        if re.search(r"[?？][\s*_)\"]*(?:$|\n)|[?？] [A-Z]", paragraphs[number]):
            return "\n\n".join(paragraphs[number:])
        if not re.match(r"\s*(?:[-*]|\d+[.)]) ", paragraphs[number]):  # choices may follow it
            break
    return ""


def pending_in(summary: str) -> str:
    """What a client's summary of a compacted history calls pending."""
    summary = summary.split("If you need specific details")[0].split("Please continue the conv")[0]
    marks = [match.start() for match in re.finditer(_PENDING, summary)]
    named = [start for start in marks if "pending" in summary[start : start + 30].lower()]
    if not marks:
        return ""
    return re.sub(
        r"</?(?:summary|task_state|state_snapshot)>", "", summary[(named or marks)[-1] :]
    ).strip()
