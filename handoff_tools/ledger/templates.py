"""The two ledgers that we start ourselves."""

from datetime import datetime

from handoff_tools.system.dates import utc_stamp

_LEDGER = """\
---
updated: {stamp}
session_id: unknown
platform: unknown
---

# Session Ledger

## Goal
(not set)

## State

### Done

### Now

### Next

## Blocked

## Time-Sensitive

## Key Decisions
| Decision | Reasoning | When |
|---|---|---|

## Working Set
**Branch:**

**Modified:**

**Read:**

## Open Questions
"""

_FOUR_FIELDS = """\
# Session Handoff
Last updated: {stamp}

## Blocked On
- (none)

## Already Did
- (none)

## Next Action
(not set)

## Time-Sensitive
- (none)
"""


def new_ledger(now: datetime) -> str:
    """An empty `LEDGER.md`."""
    return _LEDGER.format(stamp=utc_stamp(now))


def new_four_fields(now: datetime) -> str:
    """An empty four-field `HANDOFF.md`."""
    return _FOUR_FIELDS.format(stamp=utc_stamp(now))
