"""`continuity-hook CLIENT`: what agent clients call. Whatever happens, it exits 0 and soon.

The agent waits for it, so nothing is imported until it is known that `shortcut.py` will not do.
"""

import gc
import json
import os
import select
import sys
import time

from handoff_tools.system import platform

_SILENCE = 1  # seconds on stdin, after which no more is expected
_INPUT_TIMEOUT = 3  # seconds for all of it
_LARGEST_PAYLOAD = 64 * 2**20


def main() -> None:
    """Run the hook. An exit code of 2 would block the agent's prompt or its compaction."""
    try:
        if platform.IS_WINDOWS:
            print(platform.NEEDS_WSL, file=sys.stderr)
        else:
            _run(sys.argv[1:])
        sys.stdout.flush()
    finally:
        os._exit(0)  # nothing is left to tidy, and no failure may change the exit code


def _run(arguments: list[str]) -> None:
    gc.set_threshold(100_000)  # a run is mostly imports, which leave no garbage to look for
    from handoff_tools.hook import shortcut

    client = arguments[0] if arguments else ""
    installed_in = "user" if "--user" in arguments else "project"
    payload = None if os.isatty(0) else _read_payload()
    if not (payload and client == shortcut.CLIENT and shortcut.take(payload, installed_in)):
        from handoff_tools.hook.respond import respond

        respond(client, installed_in, payload)


def _read_payload() -> dict[str, object] | None:
    """The JSON object on stdin, without waiting for an end of file that may never come."""
    data = bytearray()
    deadline = time.monotonic() + _INPUT_TIMEOUT
    while len(data) < _LARGEST_PAYLOAD and time.monotonic() < deadline:
        if not (select.select([0], [], [], _SILENCE)[0] and (chunk := os.read(0, 2**20))):
            break
        data += chunk
        if chunk.rstrip().endswith(b"}") and data.lstrip().startswith(b"{"):
            try:
                return dict(json.loads(data.decode(errors="replace")))
            except (ValueError, RecursionError):
                continue
    return None
