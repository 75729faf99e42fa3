"""What a session's own `continuity save` and `continuity handoff` commands put in the ledger.

All agents of a work tree share one ledger, so only their transcripts tell who wrote which step.
"""

from collections.abc import Callable, Iterator
from datetime import datetime

from handoff_tools.sessions.session import Saved
from handoff_tools.sessions.shell import commands_in
from handoff_tools.system.text import one_line

_OPENING = "--now", "--next", "--later"
_CLOSING = "--done", "--drop", "--tried", "--remove"
_MOST = 30  # steps
LONGEST_STEP = 200  # characters


def after_saving(
    saved: Saved, line: str, time: datetime | None, clean: Callable[[str], str]
) -> Saved:
    """What a session has saved, once this shell line has run too."""
    if "continuity" not in line:
        return saved
    for program, *arguments in commands_in(line):
        if program != "continuity" or arguments[:1] not in (["save"], ["handoff"]):
            continue
        if "--help" in arguments or "-C" in arguments:
            continue
        if "--new" in arguments:
            saved = Saved()
        saved = saved._replace(time=time)
        for flag, value in _flags(arguments):
            text = one_line(clean(value), LONGEST_STEP)
            if flag == "--goal":
                saved = saved._replace(goal=text)
            elif flag in _OPENING:
                saved = saved._replace(opened=(*saved.opened, text)[-_MOST:])
            else:
                saved = saved._replace(closed=(*saved.closed, text)[-_MOST:])
    return saved


def _flags(arguments: list[str]) -> Iterator[tuple[str, str]]:
    """Those that name the goal or a step, each with its value."""
    for word, following in zip(arguments, [*arguments[1:], ""], strict=True):
        flag, has_value, value = word.partition("=")
        if flag in ("--goal", *_OPENING, *_CLOSING):
            yield flag, value if has_value else following
