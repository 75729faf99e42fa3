"""Work that mostly waits for another program, done beside our own.

`concurrent.futures` would take longer to import than this saves.
"""

from collections.abc import Callable
from threading import Thread
from typing import Generic, TypeVar

T = TypeVar("T")


class Meanwhile(Generic[T]):
    """It begins at once, in a thread that never keeps the process alive."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._error: Exception | None = None
        self._thread = Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def result(self) -> T:
        """Wait for what the work returns, or raise what it raised."""
        self._thread.join()
        if self._error:
            raise self._error
        return self._result

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._result = work()
        except Exception as error:
            self._error = error
