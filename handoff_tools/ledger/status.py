"""The status that an item gives itself, wherever it stands, and whether it is work at all."""

import re

from handoff_tools.ledger.vocabulary import PROGRESS, Field, field_named, plain

MARKS = {
    "[x]": Field.DONE, "[X]": Field.DONE, "[✓]": Field.DONE,
    "✅": Field.DONE, "✓": Field.DONE, "✔": Field.DONE, "☑": Field.DONE,
    "[→]": Field.NOW, "[->]": Field.NOW, "[>]": Field.NOW, "[~]": Field.NOW, "[/]": Field.NOW,
    "⏳": Field.NOW, "🔄": Field.NOW, "🚧": Field.NOW,
    "[ ]": Field.NEXT, "⬜": Field.NEXT, "☐": Field.NEXT,
    "⛔": Field.BLOCKED, "🚫": Field.BLOCKED,
}  # fmt: skip
MARK = f"({'|'.join(map(re.escape, MARKS))})\ufe0f?(?:[ \t]+|$|(?<!\\]))"

STATUS_NAMES = {"status", "state", "done", "estado", "statut", "stato", "статус", "状态", "状態"}

_CLOSED = {"confirmed", "resolved", "answered", "fixed", "closed", "decided", "cleared", "merged"}
_CLOSED |= {"shipped", "landed", "implemented", "resuelto", "resolu", "gelost", "geklart"}
_CLOSED |= {"решено", "подтверждено", "исправлено", "已解决", "已修复", "解決済み", "対応済み"}
_OVER = {"cancelled", "canceled", "skipped", "obsolete", "superseded", "deployed", "released"}
# When or where it was closed. A date after `by` would be a deadline.
_EVIDENCE = (
    r" (?:(?:in|on|via|see|en|в|commit) )*(?:\d{4} \d\d \d\d|(?=[a-f]*\d)[\da-f]{7,40}"
    r"|(?:pr |session )+\d+|(?:on|le|am|el) (?:\w+ )?\d.*|today|yesterday|this session)$"
)
_SEPARATOR = r"[:：] *| [-–—→]+>? | ?[(\[（]"
_NO_WORK = (
    r"^(?:idle|standing by|await|wait(?:ing)? (?:for|on) (?:the |further |new |next )*(?:user"
    r"|instr|direc|task|request|input)"
    r"|ready (?:for|to)|free for|all .{0,40}(?:pass|green|complete|done)|see |tbd)"
    r"|\b(?:is|are|was|were|been) (?:now |all )?(?:complete|done|finished|merged|deployed|shipped)"
    r"|^\w{2,}[^e]ed\b(?! \w+ing)|^(?:\w+ ){0,4}(?:complete|completed|done|finished)$"
)


def status_in_cell(cell: str) -> Field | None:
    """The field that a table's status cell names, by its first words or by a mark."""
    for words in cell, re.split(_SEPARATOR + "|[,;.] ", cell, maxsplit=1)[0]:
        if (field := field_named(words)) in (*PROGRESS, Field.DROPPED):
            return field
        if _is_closed(words):
            return Field.DONE
    mark = re.match(MARK, cell)
    return MARKS[mark[1]] if mark else None


def status_in(line: str) -> Field | None:
    """The status that a line gives by striking itself out, or by a word or mark at either end."""
    if line.startswith("\\") or len(line) > 1000:
        return None
    if re.match(
        r"\**~~.+?~~\**(?:\W*$|\s*[-–—(✅✓✔→:]|\s+\**[A-Z]{4})|.*[✅✓✔☑]\ufe0f?\W*(?:\([^()]*\))?$",
        line,
    ):
        return Field.DONE
    # A tick sets a status off as well as a dash does.
    marked = re.sub(r"(?<=\S) +[✅✓✔☑]\ufe0f? *(?=[\w*])", " — ", line)
    parts = re.split(_SEPARATOR + r"|\]\** ", marked.lstrip("[("))
    first, *others = [part.strip("*_ ") for part in parts if part.strip("*_ ")] or [""]
    if (
        others
        and _is_closed(first)
        and (first.isupper() or line[0] in "[(*" or plain(first) in _CLOSED)
    ):
        return Field.DONE
    # The last part may be only a remark on the status, as in `IN_PROGRESS (since Monday)`.
    for part in others[-2:] if line.rstrip("*. ").endswith(")") else others[-1:]:
        if _is_closed(part):
            return Field.DONE
        if (field := field_named(part.partition(")")[0])) in PROGRESS and len(part) < 20:
            return field
    return None


def reports_done(line: str) -> bool:
    """Whether a line such as `**Status:** complete` closes the heading above it."""
    name, _, value = line[:300].replace("：", ":").partition(":")
    return plain(name) in STATUS_NAMES and status_in_cell(value.strip("*_ ")) is Field.DONE


def may_be_closed(text: str) -> bool:
    """Whether an open item has a sign of being over that is too weak to file it as done."""
    first, *details = text[:2000].split("\n")
    parts = re.split(_SEPARATOR, first)
    boxes = re.findall(r"(?m)^\W*\[([ x])\]", "\n".join(details).lower())
    return bool(
        re.match(r"\**~~[^~]+~~ (?:no |not )|\[-\] |.*(?<! as)(?<! to) \**DONE\W*$", first)
        or (parts[1:] and {plain(parts[0]), plain(parts[-1])} & _OVER)
        or any(map(reports_done, details))
        or set(boxes) == {"x"}
    )


def closed(field: Field | None) -> Field:
    """Where an open item belongs once it is marked as closed."""
    return Field.RESOLVED if field in (Field.BLOCKED, Field.QUESTIONS) else Field.DONE


def asks_for_action(text: str) -> bool:
    """Whether an open item asks for something, where `Idle` and `All builds pass` only report."""
    return not re.search(_NO_WORK, plain(text.partition("\n")[0][:300]))


def _is_closed(words: str) -> bool:
    name = re.sub(_EVIDENCE, "", plain(words[:80].replace("#", " pr ")))
    name = name.removeprefix("all ").removeprefix("already ")
    return name in _CLOSED or (len(name) < 12 and field_named(name) is Field.DONE)
