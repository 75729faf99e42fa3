"""Lets the scheduled job reach a remote as the user's shell does, and tries whether it can.

Run as a program, it is that trial.
"""

import os
import re
import subprocess
import sys

from handoff_tools.git.remote import Prompts
from handoff_tools.kept_work.copies import git_of
from handoff_tools.project.project import Project
from handoff_tools.schedule import health
from handoff_tools.sync.exchange import visiting
from handoff_tools.sync.remotes import Remote, remote_for
from handoff_tools.system.errors import ContinuityError, explain

# They say where programs, agents, proxies and certificates are.
_NEEDED = (
    r"SSH_AUTH_SOCK|GIT_SSH(_COMMAND|_VARIANT)?|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)"
    r"|DBUS_SESSION_BUS_ADDRESS|XDG_(RUNTIME_DIR|CACHE_HOME)|(?i:(https?|all|no)_proxy)"
)
_SET_BY_CRON = "HOME", "LOGNAME"


def variables_of_shell() -> dict[str, str]:
    """Those that git may need for a remote, and that are fit to be stored."""
    found = {name: value for name, value in os.environ.items() if re.fullmatch(_NEEDED, name)}
    found["PATH"] = ":".join(filter(os.path.isabs, os.get_exec_path()))
    return {name: value for name, value in found.items() if not _may_hold_password(name, value)}


def _may_hold_password(name: str, value: str) -> bool:
    if name == "GIT_SSH_COMMAND":  # ssh takes none as an argument, but a wrapper may
        return " " in value and not re.match(r"(\S*/)?ssh ", value)
    return name.lower().endswith("_proxy") and "@" in value


def trouble(project: Project, remote: Remote, variables: dict[str, str]) -> str:
    """Why the scheduled job could not sync with these variables; empty if it could."""
    job = health.snapshot_line(project)
    env = {name: os.environ[name] for name in _SET_BY_CRON if name in os.environ}
    env |= job.environment if job else health.environment(project.home)
    trial = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=remote.label,
        cwd=project.home.root,
        env=env | variables,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
    )
    if not trial.returncode:
        return ""
    return trial.stderr.strip().rpartition("\n")[2] or "It was killed."


def _try() -> None:
    try:
        git = git_of(Project.find())
        with visiting(git, remote_for(git, sys.stdin.read()), Prompts.NONE, {}) as exchange:
            exchange.try_pushing()
    except (ContinuityError, OSError) as error:
        sys.exit(explain(error))


if __name__ == "__main__":
    _try()
