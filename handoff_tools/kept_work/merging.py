"""Carries the changes of a kept text over to another version of its file."""

from handoff_tools.git import objects
from handoff_tools.git.repository import Git
from handoff_tools.kept_work.limits import LARGEST_FILE


def merged(git: Git, content: bytes, before: str, after: str) -> bytes | None:
    """`content` with the changes between two blobs. None if they conflict, or are not text."""
    base, kept = objects.contents(git, [before, after], LARGEST_FILE)
    if base is None or kept is None or len(content) > LARGEST_FILE:
        return None
    texts = [content, base, kept]
    if any(b"\0" in text for text in texts):
        return None
    if b"\r\n" in kept or b"\r\n" in content:  # as a checkout may have written it
        texts = [text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in texts]
    return objects.merged(git, *texts)
