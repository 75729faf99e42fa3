"""The thresholds and tests that live guidance and a later diagnosis must agree on."""

import re
from zlib import crc32

from handoff_tools.agents.events import Call, Result

LARGE_RESULT = 40_000  # characters; under 1% of real results are larger
FULL_CONTEXT = 0.8
FAILURES_TO_STOP = 3
REPEATS_IN_A_LOOP = 5
DEEPEST_DELEGATION = 3

_POLLING_TOOL = r"(?i)wait|poll|sleep|status|output|stdin|monitor|list|screenshot"
_POLLING_COMMAND = r"\b(?:sleep|wait|watch|tail|status|ps|pgrep|curl|gh|kubectl|docker)\b"
_VARYING = r"\d[\d.:]*+ ?(?:m?s|sec\w*)\b|\d\d:\d\d[\d:.]*|\b(?=[a-f]*\d)[\da-f]{7,}\b|\d{4,}"


def checksum(text: str) -> int:
    """A number to compare text by, so that the text itself need not be stored."""
    return crc32(text.encode(errors="replace"))


def fingerprint(call: Call, result: Result) -> int:
    """The same for two runs of one call that differ only in times, ids and addresses."""
    output = re.sub(_VARYING, "", result.text[:1000] + result.text[1000:][-1000:])
    return checksum(f"{call.tool} {call.command or call.input} {result.outcome} {output}")


def is_polling(call: Call) -> bool:
    """Whether asking the same thing again and again is what this call is for."""
    if call.command:
        return bool(re.search(_POLLING_COMMAND, call.command))
    return bool(re.search(_POLLING_TOOL, call.input[:40] if call.tool == "exec" else call.tool))


def brief_words(brief: str) -> list[int]:
    """A brief in a form that `is_same_brief` can compare."""
    return sorted(set(map(checksum, re.findall(r"\w+", brief[:2000].lower()))))


def is_same_brief(one: list[int], other: list[int]) -> bool:
    """Whether two briefs are nearly word for word the same."""
    return len({*one} & {*other}) > 0.8 * len({*one, *other})
