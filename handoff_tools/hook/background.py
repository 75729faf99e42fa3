"""Work that goes on after the client has stopped waiting."""

import os
import signal


def leave_client(timeout: int) -> None:
    """In a new child: leave the client's process group, which may be killed, and its streams."""
    os.setsid()
    signal.alarm(timeout)  # a child does not inherit it
    for stream in 0, 1, 2:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)


def detach(timeout: int) -> None:
    """Carry on in a child that outlives the client, and let the client go."""
    reader, writer = os.pipe()
    if os.fork():
        os.close(writer)
        os.read(reader, 1)  # until the child has left
        os._exit(0)
    leave_client(timeout)
    os.close(writer)
