"""Our lines in the text of a crontab. Every other line stays byte for byte."""

import hashlib
import os
import re
import shlex
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import NamedTuple

from handoff_tools.system.errors import ContinuityError

_LONGEST_COMMAND = 998  # bytes, in Debian's cron
_HOW_IT_IS_RUN = "-C", "--quiet", "--scheduled"
_JOBS = ["continuity", "snapshot"], ["continuity", "cleanup"], ["artifact-cleanup"]
_WHERE_OUTPUT_GOES = r"""(?: +\d?>[>&]? *[^\s'";&|]+)* *\Z"""
# One in which a shell expands nothing, and that begins no other command.
_PLAIN_WORD = r"""(?!#)(?:[\w@%+=:,./#-]|'[^']*'|"[^"$`\\]*")+"""


class CronJob(NamedTuple):
    """One of our lines, as it stands in a crontab. The user may have edited it."""

    line: str
    schedule: str
    command: str  # as a shell would get it

    @classmethod
    def parse(cls, line: str) -> "CronJob":
        """Take a line apart, be it commented out."""
        *schedule, command = _fields_of(line.lstrip("# \t"))
        command = command.replace("\\%", "%").rpartition("# continuity:")[0] or command
        return cls(line, " ".join(schedule), re.sub(_WHERE_OUTPUT_GOES, "", command))

    def at(self, schedule: str) -> str:
        """Its line with other times, unless it is paused."""
        if self.is_paused or schedule == self.schedule:
            return self.line
        return f"{schedule} {_fields_of(self.line)[-1]}"

    @property
    def is_paused(self) -> bool:
        """Whether the user has commented it out."""
        return self.line.startswith("#")

    @property
    def is_snapshot(self) -> bool:
        """Whether it is the snapshot's, and not the cleanup's."""
        unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", self.command)  # a path may hold any word
        is_ours = re.search(r"""continuity['"]?\s+snapshot\b""", self.command)
        return bool(is_ours) or "snapshot" in unquoted.split()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that it sets."""
        assignments = (word.partition("=") for word in shlex.split(self.command))
        return {name: value for name, sign, value in assignments if sign}

    @property
    def program(self) -> str:
        """The path of what it runs."""
        return next((word for word in shlex.split(self.command) if word.startswith("/")), "")

    @property
    def options(self) -> tuple[str, ...] | None:
        """Those of the job itself. None unless the line plainly runs our job, and nothing else."""
        if not re.fullmatch(rf"{_PLAIN_WORD}(?:\s+{_PLAIN_WORD})*\s*", self.command):
            return None
        words = list(dropwhile(lambda word: re.match(r"\w+=", word), shlex.split(self.command)))
        if not words:
            return None
        words[0] = os.path.basename(words[0])
        job = next((each for each in _JOBS if words[: len(each)] == each), None)
        if not job or "--dry-run" in words:
            return None
        pairs = pairwise(["", *words[len(job) :]])
        return tuple(word for last, word in pairs if word not in _HOW_IT_IS_RUN and last != "-C")

    @property
    def folder(self) -> str:
        """The project that it runs in; empty if it names none."""
        return dict(pairwise(shlex.split(self.command))).get("-C", "")


def line(
    schedule: str,
    environment: dict[str, str],
    command: list[str],
    project: Path,
    options: tuple[str, ...] = (),
) -> str:
    """A marked line that runs `command` in cron's bare environment, with the user's `options`."""
    if any(re.search(r"[\\\r\n]", word) for word in [*command, *environment.values()]):
        raise ContinuityError(
            "Cron cannot run a path that holds a backslash or a line break. "
            "Rename the folder, or use `continuity watch`."
        )
    variables = [f"{name}={shlex.quote(value)}" for name, value in environment.items()]
    # Output would be mailed. The jobs keep their own log: a redirect into a folder that has
    # been deleted would stop them from starting at all.
    words = [*variables, shlex.join([*command, *options]), ">/dev/null 2>&1", _mark(project)]
    job = " ".join(words).replace("%", "\\%")  # to cron a bare % ends the command, even in quotes
    if len(os.fsencode(job)) > _LONGEST_COMMAND:
        raise ContinuityError(
            f"The cron command would pass cron's limit of {_LONGEST_COMMAND} bytes. "
            "Use shorter paths, or `continuity watch`."
        )
    return f"{schedule} {job}"


def our_lines(crontab: str, project: list[Path]) -> list[str]:
    """The lines in force that are marked with any of the paths that a project has, or has had."""
    return [line for line in marked_lines(crontab, project) if not line.startswith("#")]


def marked_lines(crontab: str, project: list[Path]) -> list[str]:
    """The same, and those that are commented out."""
    return [line.strip() for line in crontab.split("\n") if _has_mark(line, project)]


def with_lines(crontab: str, project: list[Path], lines: list[str]) -> str:
    """`crontab` with `lines` as the project's only ones.

    New lines go on top, where the user's own SHELL, PATH and HOME do not reach them.
    """
    old = re.findall(r"[^\n]*\n|[^\n]+", crontab)
    place = next((n for n, line in enumerate(old) if _has_mark(line, project)), 0)
    others = [line for line in old if not _has_mark(line, project)]
    return "".join([*others[:place], *(f"{line}\n" for line in lines), *others[place:]])


def all_ours(crontab: str) -> list[str]:
    """The lines of every project, each with its line end."""
    return re.findall(r"(?m)^.*# continuity:[0-9a-f]{12}[ \t\r]*(?:\n|\Z)", crontab)


def projects_in(crontab: str) -> list[str]:
    """The folders that our lines in force run in."""
    jobs = (CronJob.parse(line) for line in all_ours(crontab) if line.lstrip()[0] != "#")
    return [job.folder for job in jobs if job.folder]


def _fields_of(line: str) -> list[str]:
    """Those of its times, and then all the rest."""
    return line.split(None, 1 if line.startswith("@") else 5)


def _mark(project: Path) -> str:
    return f"# continuity:{hashlib.sha256(os.fsencode(project)).hexdigest()[:12]}"


def _has_mark(line: str, project: list[Path]) -> bool:
    return "# continuity:" in line and line.rstrip().endswith(tuple(map(_mark, project)))
