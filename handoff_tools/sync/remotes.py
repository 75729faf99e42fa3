"""Which remote is meant, and how it is named without giving a password away."""

import os
import re
from typing import NamedTuple

from handoff_tools.git.remote import push_url
from handoff_tools.git.repository import Git
from handoff_tools.system.errors import ContinuityError


class Remote(NamedTuple):
    """`name` is empty where a URL was given."""

    name: str
    url: str

    @property
    def address(self) -> str:
        """Its URL, fit to be shown and stored."""
        return without_credentials(self.url)

    @property
    def label(self) -> str:
        """What the user calls it."""
        return self.name or self.address


def remote_for(git: Git, given: str) -> Remote:
    """The remote with this name, URL or path."""
    name = ""
    if url := push_url(git, given):
        name = given
    elif ":" in given:
        url = given
    elif "/" in given or os.path.isdir(given):
        url = os.path.abspath(os.path.expanduser(given))
    else:
        raise ContinuityError(
            f"There is no remote named {given!r}. Add it with `git remote add`, or give another "
            "name or a URL: `continuity sync REMOTE`."
        )
    if url.startswith("-"):
        raise ContinuityError("A remote's URL cannot start with a dash. Check `git remote -v`.")
    return Remote(name, url if ":" in url else os.path.normpath(git.top / os.path.expanduser(url)))


def without_credentials(text: str) -> str:
    """Over HTTP the user's name is often the token. Over ssh it is part of the address."""
    text = re.sub(r"(?i)(https?://)[^/\s]*@", r"\1", text)
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1@", text)
