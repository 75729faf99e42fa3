"""What can be told from the wording of a prompt or a reply."""

import re

_FIRST_PROMPT = (
    "Continue task {id}. Unless you have been given its continuity briefing, "
    "run `continuity load {id}` first."
)
_GOES_ON = (
    r"(?:(?:ok(?:ay)?|yes|so|now|hi|hey|please|let'?s|can you|could you)\W+){0,3}"
    r"(?:continue|carry on|go on|go ahead|keep going|proceed|resume|pick (?:\w+ )?up|try again"
    r"|finish (?:it|up|this|that|the (?:job|task|work|rest))|where (?:were|are) we"
    r"|what(?:'s| is) next|retry|go|take (?:it |this )?over"
    r"|weiter\w*|mach weiter|contin[uú][aeo]\w*|sigue|продолж\w+|继续|続け\w*|続き\w*|계속\w*)\b"
)
_FINDS = (
    r"(?i)\b(?:found|cause[sd]?|because|turns out|blocke[dr]|mismatch|expired|decided|instead of"
    r"|the (?:issue|problem|bug|error|fix|reason) (?:is|was)"
    r"|fail(?:s|ed|ure) (?:is|was|due|on|with|at|in))\b"
)
_ANNOUNCES = r"\b(?:let me(?! know)|let's|i'll|i will|i need to)\b|^now\b"
_AROUND_A_COMMIT = set(
    """make a git commit it that this these them all everything the your changes work please now
    ok okay great good looks thanks thank can could you let s""".split()
)


def first_prompt(task_id: str) -> str:
    """The words with which `continue` starts a client on a task."""
    return _FIRST_PROMPT.format(id=task_id)


def task_named_in(prompt: str) -> str:
    """The id in a prompt that is those words; empty for any other."""
    named = re.match("Continue task ([a-z0-9]+)", prompt)
    return named[1] if named and prompt.strip() == first_prompt(named[1]) else ""


def says_nothing_new(prompt: str) -> bool:
    """Whether a prompt is a bare "continue", in the user's words or in ours."""
    if task_named_in(prompt):
        return True
    rest = (
        r"(?:\W+(?:please|now|from|where|you|we|left|off|with|the|it|task|work|working|that))*\W*"
    )
    return len(prompt) < 100 and bool(re.fullmatch(_GOES_ON + rest, prompt.strip().lower()))


def is_bare_answer(prompt: str) -> bool:
    """Whether a prompt is a "yes", a "no" or a choice, which means nothing without its question."""
    answer = r"(?:yes|yep|yeah|no|nope|sure|ok|okay|(?:option )?[1-9a-d])"
    return bool(re.fullmatch(rf"(?i){answer}(?:\W+(?:please|do it|thanks))*\W*", prompt[:100]))


def only_thanks(prompt: str) -> bool:
    """Whether a prompt closes the matter. Praise alone may be the go-ahead for a next step."""
    praise = r"(?:(?:ok|great|perfect|nice|lgtm|looks good)\W*)*"
    thanks = r"(?:(?:thanks|thank you|thx|bye)\W*)+"
    return len(prompt) < 100 and bool(re.fullmatch(f"(?i){praise}{thanks}{praise}", prompt))


def only_asks_for_commit(prompt: str) -> bool:
    """Whether a commit is all that a prompt asks for."""
    words = set(re.findall(r"\w+", prompt[:1000].lower()))
    return "commit" in words and words <= _AROUND_A_COMMIT


def sounds_like_a_finding(message: str) -> bool:
    """Whether an agent's message may tell what it found out. That only decides what is kept."""
    return len(message) > 400 or (len(message) > 60 and bool(re.search(_FINDS, message)))


def announces_a_step(reply: str) -> bool:
    """Whether a reply leads up to a call, for a client that does not say how it ended."""
    last = re.split(r"[.!?]\s+|\n", reply[-300:].strip().lower())[-1]
    return last.endswith(":") or (not last.endswith("?") and bool(re.search(_ANNOUNCES, last)))


def question_in(reply: str) -> str:
    """The end of a reply, from its closing question's paragraph on; empty if it asks nothing."""
    paragraphs = _without_courtesy(reply.strip()).split("\n\n")[-3:]
    for number in reversed(range(len(paragraphs))):
        if re.search(r"[?？][\s*_)\"]*(?:$|\n)|[?？] [A-Z]", paragraphs[number]):
            return "\n\n".join(paragraphs[number:])
        if not re.match(r"\s*(?:[-*]|\d+[.)]) ", paragraphs[number]):  # choices may follow it
            break
    return ""


def _without_courtesy(reply: str) -> str:
    """A reply without a closing "Anything else?", which awaits no answer."""
    courtesy = r"(?i)(?:^|(?<=[.!\n])) ?(?:is there |do you need )?anything else[\w ']{0,40}\?$"
    return reply[:-100] + re.sub(courtesy, "", reply[-100:]).rstrip()
