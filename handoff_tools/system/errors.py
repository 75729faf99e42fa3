"""The one exception that users see."""


class ContinuityError(Exception):
    """A failure that the user can act on. Its message names the cause and the next step."""


class GitError(ContinuityError):
    """Git is missing, or refused."""


# What reading JSON of an unforeseen shape can raise. Clients' formats drift.
DRIFT = LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError


def explain(error: BaseException) -> str:
    """One line for any failure, whether we foresaw it or not."""
    if isinstance(error, ContinuityError):
        message = str(error)
    elif isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        message = (
            f"{place}{error.strerror or error}. "
            "Check the path, its permissions and the free disk space, then try again."
        )
    else:
        message = f"Unexpected {type(error).__name__}: {error}. Please report this as a bug."
    return " ".join(message.split())
