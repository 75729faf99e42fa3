"""Which failures a later command clears, in its own session or in another."""

from handoff_tools.sessions.retries import retry_of
from handoff_tools.sessions.session import Failure


def left_after(failures: list[Failure], later: str, *, ran_tests: bool = False) -> list[Failure]:
    """The failures that still stand once a later command has run."""
    left = []
    for old in failures:
        retry = retry_of(later, old.command, old.output, ran_tests=ran_tests, retried=old.retried)
        if not retry.is_complete:
            left.append(old._replace(retried=retry.runs))
    return left
