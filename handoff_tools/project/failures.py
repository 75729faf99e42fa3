"""Where a job's last failure is recorded. It is apart from `runs.py`, as every hook clears one."""

from handoff_tools.project.cache import CacheFile
from handoff_tools.system.record import Record


def failure_name(job: str) -> str:
    """The name of a job's record in the cache."""
    return f"failures/{job}"


def clear_failure(root: str, job: str) -> None:
    """Note that a job works. Deleting its record needs no knowledge of the fields."""
    CacheFile(root, failure_name(job), Record).delete()


def failure_path(root: str, job: str) -> str:
    """The file that is there while a job fails."""
    return CacheFile(root, failure_name(job), Record).path
