"""What every part of a hook is given."""

from typing import TYPE_CHECKING, NamedTuple

from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.hook_event import HookEvent

if TYPE_CHECKING:
    from datetime import datetime


class HookCall(NamedTuple):
    """One call of a hook. `installed_in` names the settings that made it."""

    client: Caller
    event: HookEvent
    root: str
    installed_in: str
    started: float  # seconds since the epoch

    @property
    def now(self) -> "datetime":
        """When it started. Advice needs no date, and so does not wait for this import."""
        from datetime import UTC, datetime

        return datetime.fromtimestamp(self.started, UTC)
