"""The user's crontab, through the `crontab` program."""

import os
import shutil
import subprocess

from handoff_tools.project.errors import ContinuityError


def is_available() -> bool:
    """Whether this machine has a `crontab` program."""
    return bool(shutil.which("crontab"))


def read() -> str:
    """Its text. A crontab that cannot be read is never taken for an empty one."""
    listing = _crontab("-l")
    if listing.returncode and any(
        x in listing.stderr.lower() for x in (b"no crontab", b"no such file")
    ):
        return ""
    return _output(listing)


def write(text: str) -> None:
    """Replace it."""
    _output(_crontab("-", text))


def _crontab(argument: str, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
    if not is_available():
        raise ContinuityError("`crontab` is not on PATH. Install cron, or run `continuity watch`.")
    return subprocess.run(
        ["crontab", argument],
        input=os.fsencode(stdin),
        capture_output=True,
        env=os.environ | {"LC_ALL": "C"},
        check=False,
    )


def _output(run: subprocess.CompletedProcess[bytes]) -> str:
    if run.returncode:
        reason = run.stderr.decode(errors="replace").strip().rstrip(".")
        raise ContinuityError(f"crontab failed: {reason}. Mend that, or run `continuity watch`.")
    return os.fsdecode(run.stdout)
