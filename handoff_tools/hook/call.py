"""What every part of a hook is given."""

from typing import TYPE_CHECKING, NamedTuple

from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.hook_event import HookEvent
from handoff_tools.system.files import Json

if TYPE_CHECKING:
    from datetime import datetime


class HookCall(NamedTuple):
    """One call of a hook. `installed_in` names the settings that made it."""

    client: Caller
    event: HookEvent
    payload: Json  # as it came, for `terms.py` alone
    root: str
    installed_in: str
    started: float  # seconds since the epoch

    @property
    def job(self) -> str:
        """The name under which a failure is recorded. An event of no kind was not understood."""
        return f"hook-{self.client.name}-{self.event.kind or 'input'}"

    @property
    def now(self) -> "datetime":
        """When it started. Advice needs no date, and so does not wait for this import."""
        from datetime import UTC, datetime

        return datetime.fromtimestamp(self.started, UTC)
