"""What we could not read of the clients' sessions. It must never pass for "nothing there"."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from handoff_tools.clients.base.client import Client, Transcript
from handoff_tools.system.text import code, count, one_line

RAISED_FOR = timedelta(days=7)  # after a transcript was last written
_VERSION_TIMEOUT = 4  # seconds


class Alarm(NamedTuple):
    """A store or a transcript. With no `error` it opened, and was hardly understood."""

    client: Client
    path: str
    error: str = ""
    transcript: Transcript | None = None


class Alarms:
    """Collects them, by path."""

    def __init__(self, now: datetime, is_off: Callable[[Transcript], bool]) -> None:
        self._is_off = is_off
        self._since = (now - RAISED_FOR).timestamp()
        self.all: dict[str, Alarm] = {}

    @property
    def clients(self) -> dict[Client, list[Alarm]]:
        """Those that are still worth telling, by client."""
        by_client: dict[Client, list[Alarm]] = {}
        for alarm in self.all.values():
            session = alarm.transcript
            if not session or (session.modified > self._since and not self._is_off(session)):
                by_client.setdefault(alarm.client, []).append(alarm)
        return by_client

    def note_illegible(self, transcript: Transcript) -> None:
        """Note a transcript of which almost nothing was understood."""
        self.all[transcript.path] = Alarm(transcript.client, transcript.path, "", transcript)

    @contextmanager
    def opening(
        self, client: Client, path: str, transcript: Transcript | None = None
    ) -> Iterator[None]:
        """Note a store that cannot be read, and go on."""
        try:
            yield
        except FileNotFoundError:  # clients delete their old transcripts at any time
            pass
        except OSError as error:
            self.all[path] = Alarm(client, path, error.strerror or str(error), transcript)

    @contextmanager
    def reading(self, transcript: Transcript) -> Iterator[None]:
        """The same for one transcript."""
        with self.opening(transcript.client, transcript.path, transcript):
            yield

    def in_words(self) -> list[str]:
        """A line for each client."""
        return [_line(alarm, len(others)) for alarm, *others in self.clients.values()]


def installed_version(client: Client) -> str:
    """That of the client's program on PATH; empty if it does not say."""
    program = shutil.which(client.name) or ""
    return _version_of(program) if os.path.isabs(program) else ""  # or it may be a clone's file


def _line(alarm: Alarm, others: int) -> str:
    """What matters comes first, since the person's line is cut short."""
    who = f"{alarm.client.title} {one_line(_version(alarm), 40) or '(version unknown)'}"
    what = "a recent session" if alarm.transcript else "its store of sessions"
    if alarm.error:
        trouble = f"{what} cannot be read ({one_line(alarm.error, 100)})"
    else:
        trouble = f"continuity understands almost nothing of {what}"
    path = alarm.path.replace(f"{Path.home()}/", "~/", 1)
    more = f", and {count(others, 'other')}" if others else ""
    return (
        f"{who}: {trouble}, so work done there may be missing here. If its format has changed, "
        f"update continuity. It is {code(one_line(path, 300))}{more}."
    )


def _version(alarm: Alarm) -> str:
    with suppress(OSError):
        if alarm.transcript and (version := alarm.client.version_in(alarm.transcript)):
            return version
    return installed_version(alarm.client)


@cache
def _version_of(program: str) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        run = subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd="/",
            timeout=_VERSION_TIMEOUT,
            check=False,
        )
        if version := re.search(rb"\d+\.\d+(?:[.-]\w+)*", run.stdout):
            return version[0].decode()
    return ""
