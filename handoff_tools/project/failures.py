"""The record of a job's last failure. It is apart from `runs.py`, since every hook clears one."""

from datetime import datetime

from handoff_tools.project.cache import CacheFile
from handoff_tools.system.typed_json import Record


class FailureRecord(Record):
    """When a job failed, and why."""

    at: datetime | None = None
    failure: str = ""


def failure_file(root: str, job: str) -> CacheFile[FailureRecord]:
    """Where a job's is kept."""
    return CacheFile(root, f"failures/{job}", FailureRecord)


def clear_failure(root: str, job: str) -> None:
    """Note that a job works."""
    failure_file(root, job).delete()
