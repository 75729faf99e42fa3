"""The `handoff` skill, which has an agent record what its transcript cannot show."""

import os
from contextlib import suppress
from pathlib import Path

from handoff_tools.archive import ignoring
from handoff_tools.clients import all_clients
from handoff_tools.clients.base import generated
from handoff_tools.clients.base.client import Client
from handoff_tools.git import index
from handoff_tools.install.settings_file import settings_file
from handoff_tools.project.project import Project
from handoff_tools.system import files

_PLACE = "skills/handoff/SKILL.md"  # in a client's `skills_folder`
_TEXT = """\
---
name: handoff
description: Record where the work stands, so that another session or agent can take it over. Use \
when the user asks for a handoff or is about to stop, or when your context is nearly full.
allowed-tools: Bash(continuity show:*), Bash(continuity handoff:*)
---

# Write a handoff

The next session will know nothing of this conversation. Your commands, edits and failures are
captured by themselves. Record what they cannot show.

1. Run `continuity show` to see what is recorded already. There may be nothing yet.
2. Run `continuity handoff` once, with the flags that apply. Most can be repeated.

   | Flag | For |
   |---|---|
   | `--summary TEXT` | one line on where the work stands |
   | `--goal TEXT` | what the user wants in the end |
   | `--next TEXT` | the very next step, with the file or command that it concerns |
   | `--now TEXT` | work that is half done, and what it still lacks |
   | `--done TEXT` | finished work; an open item's own words close it |
   | `--decision TEXT --because TEXT` | a choice, and why you made it |
   | `--tried TEXT --because TEXT` | a dead end, and why it failed |
   | `--rule TEXT` | what the user has asked for or forbidden, in their words |
   | `--blocked TEXT`, `--question TEXT` | what you wait for, and what only the user can answer |

   Put each text in single quotes. Write for a stranger, call nothing done that you have not
   checked, and leave out secrets: a handoff may be committed.
3. Tell the user the handoff's name and the next step. If the command failed, say so.

If the user gave words with this request, they say what the next session is for.
"""
_COMMENT = "\n<!-- {} -->\n"


def follow_hooks(project: Project, client: Client, user: bool) -> None:
    """The skill is there just while some client that reads its folder has our hooks."""
    path = _path(project, client, user)
    readers = [each for each in all_clients() if each.skills_folder == client.skills_folder]
    is_wanted = any(settings_file(project, each, user=user).mentions_us for each in readers)
    files.delete_drafts(path)
    is_tracked = not user and project.git and not index.is_untracked(project.git, str(path))
    if is_tracked or (os.path.lexists(path) and not _is_unedited(path)):
        return
    if is_wanted:
        _write(path)
        if not user:
            ignoring.hide_file(project, path)
    elif path.exists():
        _delete(project, path, user)


def _path(project: Project, client: Client, user: bool) -> Path:
    if not user:
        return project.path(f"{client.skills_folder}/{_PLACE}")
    is_shared = client.skills_folder == Client.skills_folder
    return (Path.home() / client.skills_folder if is_shared else Path(client.home())) / _PLACE


def _is_unedited(path: Path) -> bool:
    """Whether a file is this skill, of any version, just as we wrote it."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > 2**16:
        return False
    return generated.is_unedited(path.read_text(errors="replace"), _COMMENT)


def _write(path: Path) -> None:
    """Put the skill there, unless this version of it is."""
    content = (_TEXT + generated.notice_for(_TEXT, _COMMENT)).encode()
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write(path, content)


def _delete(project: Project, path: Path, user: bool) -> None:
    """Take it away, with the folders that held nothing else."""
    if user:
        path.unlink()
    else:
        ignoring.delete_hidden_file(project, path)
    with suppress(OSError):
        for folder in path.parents[:3]:
            folder.rmdir()
