"""Random ledgers in mixed styles, in which every piece of text has its own word."""

import itertools

from sandbox import ROOT, ago

from handoff_tools.handoffs.header import Header
from handoff_tools.handoffs.writing import Content, render
from handoff_tools.ledger.reader import read

CASES = sorted((ROOT / "tests/ledgers").glob("*.md"))

AWKWARD = [
    "two\nlines",
    "## a heading",
    "a | b",
    "use <br> tags",
    "---",
    "first\n---\nsecond",
    "Next: not a label",
    "**Done**: nor this",
    "None",
    "[x] boxed",
    "- dashed",
    "1. numbered",
    "```\nopen fence",
    "<!-- open comment",
    "\\backslash",
    "para\n\n## graph\n\n- list",
    "日本語 é 🎯",
    "Last updated: 2020-01-01",
]
NAMES = {
    "done": ["Done", "Completed", "Already Did", "已完成"],
    "now": ["Now", "In Progress"],
    "next": ["Next", "Next Steps", "Remaining (in order)"],
    "blocked": ["Blocked", "Blockers"],
    "time_sensitive": ["Time-Sensitive"],
    "questions": ["Open Questions"],
    "decisions": ["Key Decisions"],
}
LABELS = ["## {}", "### {}:", "**{}:**", "{}:", "[{}]", "— {}:", "- {}:"]
TAILS = ["", "", "", " with `code`", " a | b", "\n{pad}  wrapped {w}", "\n{pad}  - child {w}"]
STRAYS = [
    "## Notes {w}\n\nProse {w}.",
    "## Sample {w}\n```\n## Done\n- {w}\n```",
    "<!-- Next: {w} -->",
    "## Table {w}\n| Pin {w} | Use |\n|---|---|\n| {w} | {w} | {w} |",
    "## Quote {w}\n> {w}",
]


def make_ledger(random):
    """The text, and the first word of each item by field."""
    words = (f"word{n}x" for n in itertools.count())

    def fill(template, pad=""):
        while "{w}" in template:
            template = template.replace("{w}", next(words), 1)
        return template.replace("{pad}", pad)

    front = ["", "---\nupdated: 2026-01-01T00:00:00Z\nowner: {w}\n---\n", "---\nx: {w}: y\n---\n"]
    parts, expected = [fill(random.choice(front) + "# Title {w}")], {field: [] for field in NAMES}
    label = random.choice(LABELS)
    pad = "  " if label.startswith("-") else ""
    for field in random.choices(list(NAMES), k=random.randint(0, 7)):
        lines, marker = [label.format(random.choice(NAMES[field]))], random.choice("-*1")
        for number in range(1, random.randint(1, 4)):
            expected[field].append(next(words))
            lead = f"{number}." if marker == "1" else marker
            lines.append(fill(f"{pad}{lead} {expected[field][-1]}{random.choice(TAILS)}", pad))
        parts.append("\n".join(lines))
        if random.random() < 0.3:
            parts.append(fill(random.choice(STRAYS)))
    return "\n\n".join(parts) + random.choice(["\n", ""]), expected


def handoff_of(text):
    return render(Header(ago(), "s", "manual", "complete"), Content(read(text)))
