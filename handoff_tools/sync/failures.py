"""Why a sync has failed, from what git and the host have said."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from handoff_tools.git.remote import RemoteFailure
from handoff_tools.sync.remotes import Remote, without_credentials
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import both_ends, printable

_LONGEST_REASON = 2_000  # characters
_WANTS_CREDENTIALS = (
    r"could not read (Username|Password)|unable to get password|Authentication failed"
    r"|Permission denied \(|Host key verification failed"
)
_NEW_HOST_KEY = "REMOTE HOST IDENTIFICATION HAS CHANGED"
# Git ends a refusal and a broken line alike, with "hung up". Only these words tell of the line.
_UNREACHABLE = (
    r"Could not resolve|Failed to connect|Couldn't connect|timed out|unreachable|No route to"
    r"|Connection (refused|reset|closed)|unable to (connect|look up)|too slow|Empty reply"
    r"|(HTTP|returned error:) 50[234]|Broken pipe|not responding"
)
# And these outweigh them: the host has answered, or a program is missing here.
_NOT_THE_LINE = r"\[(remote )?rejected\]|(HTTP|returned error:) (4\d\d|500)|not found|No such file"
_LEAD = r"^(?:(?:remote|fatal|error): *)+|^! (?=\[)|\w{40,64} -> \S+ "
_NOISE = (
    r"To \S+$|Warning: Permanently added|hint:|error: failed to push some refs"
    r"|Everything up-to-date|fatal: Could not read from remote|Please make sure you have the"
    r"|and the repository exists|\W*$"
)


class Offline(ContinuityError):
    """The remote cannot be reached just now."""


class NeedsCredentials(ContinuityError):
    """The remote wants what only a person can type."""


class Refused(ContinuityError):
    """The remote has answered a push with no."""


@contextmanager
def explained(remote: Remote) -> Iterator[None]:
    """Turn what git said of a failure into its cause and the next step."""
    try:
        yield
    except RemoteFailure as failure:
        raise _failure(remote, without_credentials(failure.errors), failure.is_push) from None


def _failure(remote: Remote, errors: str, is_push: bool) -> ContinuityError:
    lines = [line.strip() for line in printable(errors.replace("\r", "\n")).split("\n")]
    lines = [line for line in lines if not re.match(_NOISE, line.removeprefix("remote:"))]
    gits_own = "\n".join(line for line in lines if not line.startswith("remote:"))
    why = _reason_in(lines)
    if _NEW_HOST_KEY in gits_own:
        return ContinuityError(
            f"The host key of {remote.label} has changed, so ssh did not connect. Check the new "
            "key with the host's owner; `git fetch` shows it."
        )
    if re.search(_WANTS_CREDENTIALS, gits_own):
        return NeedsCredentials(
            f"{remote.label} wants credentials ({why}). Run `continuity sync` in a terminal, or "
            "set up a credential helper or an ssh key that needs no prompt."
        )
    if re.search(_UNREACHABLE, gits_own) and not re.search(_NOT_THE_LINE, gits_own):
        return Offline(
            f"Cannot reach {remote.label} ({why}). Nothing is lost; sync again when it is back."
        )
    if is_push:
        return Refused(
            f"{remote.label} refused the push ({why}). Mend that, or sync through another remote; "
            "`continuity sync --fetch-only` needs no push."
        )
    return ContinuityError(
        f"Cannot read from {remote.label} ({why}). Check its URL and your access, then sync again."
    )


def _reason_in(lines: list[str]) -> str:
    """All that was said, since a host's first line is often only a banner."""
    if any(line.startswith("remote:") for line in lines):
        lines = [line for line in lines if not line.endswith("hook declined)")]
    bare = (re.sub(_LEAD, "", line) for line in lines)
    reason = " / ".join(dict.fromkeys(" ".join(line.split()) for line in bare))
    return both_ends(reason, _LONGEST_REASON).rstrip(".") or "no reason given"
