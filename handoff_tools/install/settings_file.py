"""Where our hooks can be installed, the command that they run, and whether it answers."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from handoff_tools.clients import all_clients
from handoff_tools.clients.base.client import Client
from handoff_tools.clients.base.hook_event import PING
from handoff_tools.clients.base.hook_settings import COMMAND, PROGRAM
from handoff_tools.project import places
from handoff_tools.project.project import Project
from handoff_tools.system import files, programs
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum


class BeforeUs(Record):
    """How a settings file stood before our first install, so that a removal can put that back."""

    had: list[str] = []  # the containers that stay, even when emptied
    existed: bool = False


class SettingsFile(NamedTuple):
    """A client's file that can hold our hooks, for one project or for all of a user's."""

    client: Client
    path: Path
    is_user: bool

    @contextmanager
    def reading(self) -> Iterator[str]:
        """Its text, with a plain message for whatever is found malformed in it."""
        try:
            yield files.read_text(self.path, 8 * 2**20) if self.path.exists() else ""
        except (ValueError, RecursionError) as error:
            raise ContinuityError(
                f"{self.path} is not well-formed JSON settings ({error}), so it was not "
                "changed. Correct it, then run again."
            ) from error

    @property
    def before_us(self) -> RecordFile[BeforeUs]:
        """Where we remember how it stood."""
        name = f"settings/{checksum(str(self.path)):08x}"
        return RecordFile(places.state_folder(), name, BeforeUs)

    @property
    def mentions_us(self) -> bool:
        """A file that does not is not our business, however malformed."""
        return self.path.is_file() and PROGRAM.encode() in self.path.read_bytes()

    def commands(self) -> dict[str, str]:
        """Our command for each event."""
        if not self.mentions_us:
            return {}
        with self.reading() as text:
            return self.client.hook_file().commands(text)

    @property
    def serves_kept_work(self) -> bool:
        """Whether it has our hook before a tool call."""
        return "command" in map(self.client.event_kinds.get, self.commands())

    def lacks_turns(self, project: Project) -> bool:
        """Whether it keeps work without the hooks at a turn's start and end, as format 2 did."""
        has_all = self.client.events(keeps_work=True).keys() <= self.commands().keys()
        return project.keeps_work and self.serves_kept_work and not has_all

    @property
    def install_command(self) -> str:
        """What brings it up to date."""
        return f"continuity hooks install {self.client.name}{' --user' if self.is_user else ''}"

    def new_command(self) -> str:
        """The shell command of a hook. Where we are not installed, it succeeds in silence.

        Gemini blocks every prompt when a hook's command is missing.
        """
        folder = os.path.dirname(programs.path_of(PROGRAM))
        home = f"{Path.home()}/"
        place = shlex.quote(folder)
        if folder.startswith(home):  # the file may be committed, and a teammate's home differs
            place = '"$HOME"/' + shlex.quote(folder.removeprefix(home))
        scope = " --user" if self.is_user else ""
        return f'PATH="$PATH":{place} {PROGRAM} {self.client.name}{scope} 2>/dev/null || true'

    def trouble(self, project: Project) -> str:
        """Why its hooks do not work; empty if they answer."""
        if path := self.client.file_that_disables_hooks(str(project.root)):
            return f"{path} turns all hooks off. Take that setting out."
        commands = self.commands()
        again = f"Run `{self.install_command}`."
        needed = self.client.events(project.keeps_work and not self.serves_kept_work)
        if missing := needed.keys() - commands.keys():
            return f"there is no hook for {', '.join(sorted(missing))}. {again}"
        for command in set(commands.values()):
            # A settings file can come with a clone, so its command is never handed to a shell.
            if (folder := _folder_in(command)) is None:
                return f"the command has been edited, so it cannot be checked. {again}"
            is_trusted = os.path.isabs(folder) and not _came_with_clone(folder, project)
            folders = [os.environ.get("PATH", ""), *([folder] if is_trusted else [])]
            program = shutil.which(PROGRAM, path=os.pathsep.join(folders))
            if not program or not _answers(program, self.client):
                return f"`{PROGRAM}` does not answer. {again}"
        return ""


def settings_files(project: Project, *, user: bool) -> list[SettingsFile]:
    """Every client's: the user's own, or the project's."""
    return [settings_file(project, client, user=user) for client in all_clients()]


def files_with_hooks(project: Project) -> list[SettingsFile]:
    """Those that bear on a work tree, and that mention our hook."""
    found = []
    for user in False, True:
        with suppress(ContinuityError):  # `status` reports a folder that we may not follow
            found += [file for file in settings_files(project, user=user) if file.mentions_us]
    return found


def settings_file(project: Project, client: Client, *, user: bool) -> SettingsFile:
    """One client's."""
    if user:  # dotfiles are often symlinks, and these are the user's own
        return SettingsFile(client, Path(client.home(), client.user_settings).resolve(), user)
    return SettingsFile(client, project.path(client.project_settings), user)


def clients_here() -> list[Client]:
    """The clients that are installed on this machine."""
    return [c for c in all_clients() if shutil.which(c.name) or os.path.isdir(c.home())]


def _folder_in(command: str) -> str | None:
    with suppress(ValueError):
        if match := re.fullmatch(COMMAND, command):
            return shlex.split(match[1])[0].replace("$HOME", str(Path.home()), 1)
    return None


def _came_with_clone(folder: str, project: Project) -> bool:
    is_beside_us = folder == os.path.dirname(programs.path_of(PROGRAM))
    return not is_beside_us and Path(folder).resolve().is_relative_to(project.root)


def _answers(program: str, client: Client) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        payload = json.dumps({"hook_event_name": PING}).encode()
        run = subprocess.run(
            [program, client.name], input=payload, capture_output=True, timeout=10, check=False
        )
        return PING.encode() in run.stdout
    return False
