"""The user's crontab, through the `crontab` program."""

import os
import shutil
import subprocess
from typing import IO

from handoff_tools.system.errors import ContinuityError

_TO_LIST = 5  # seconds, since a briefing waits for it


def is_available() -> bool:
    """Whether this machine has a `crontab` program."""
    return bool(shutil.which("crontab"))


def read() -> str:
    """Its text. A crontab that cannot be read is never taken for an empty one."""
    try:
        listing = _crontab("-l", timeout=_TO_LIST)
    except subprocess.TimeoutExpired as error:
        raise ContinuityError(f"`crontab -l` gave no answer in {_TO_LIST} seconds.") from error
    if listing.returncode and any(
        x in listing.stderr.lower() for x in (b"no crontab", b"no such file")
    ):
        return ""
    return _output(listing)


def write(text: str) -> None:
    """Replace it."""
    _output(_crontab("-", text))


def _crontab(
    argument: str, stdin: str = "", timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    if not is_available():
        raise ContinuityError("`crontab` is not on PATH.")
    # Were we killed, a pipe would give it half a crontab. With a file, it finishes on its own.
    with open(os.devnull, "rb") if not stdin else _file_of(stdin) as source:
        return subprocess.run(
            ["crontab", argument],
            stdin=source,
            capture_output=True,
            env=os.environ | {"LC_ALL": "C"},
            check=False,
            timeout=timeout,
            start_new_session=True,
        )


def _file_of(text: str) -> IO[bytes]:
    from tempfile import TemporaryFile  # each briefing reads the crontab, and none writes it

    file = TemporaryFile()  # noqa: SIM115
    file.write(os.fsencode(text))
    file.seek(0)
    return file


def _output(run: subprocess.CompletedProcess[bytes]) -> str:
    if run.returncode:
        reason = run.stderr.decode(errors="replace").strip().rstrip(".")
        raise ContinuityError(f"crontab failed: {reason}. Mend that, or run `continuity watch`.")
    return os.fsdecode(run.stdout)
