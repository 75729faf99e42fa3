"""A file that is wholly ours says so in a comment, with a checksum that shows any edit."""

import re

from handoff_tools.system.text import checksum


def notice_for(body: str, comment: str) -> str:
    """The comment for a file that otherwise holds `body`. `comment` has `{}` for its words."""
    words = f"Installed by continuity ({checksum(body):08x}). Once edited, it is left alone."
    return comment.format(words)


def is_unedited(text: str, comment: str) -> bool:
    """Whether a file, of any version, is just as we wrote it."""
    before, after = map(re.escape, comment.split("{}"))
    notice = re.search(f"{before}Installed by continuity .*{after}", text)
    if not notice:
        return False
    return notice[0] == notice_for(text[: notice.start()] + text[notice.end() :], comment)
