"""Runs inside fresh namespaces: brings loopback up, starts the fake model, drives one client."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from fake_model import FakeModel, Turn

ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\].*?(\x07|\x1b\\)|[()][A-Z0-9]|[=>78M])")
SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 0x1


def loopback_only() -> None:
    with socket.socket() as sock:
        replies = [
            fcntl.ioctl(sock, SIOCGIFFLAGS, struct.pack("40s", name.encode()))
            for _, name in socket.if_nameindex()
        ]
        if os.getpid() != 1 or any(struct.unpack_from("16xH", r)[0] & IFF_UP for r in replies):
            sys.exit("not in fresh PID and network namespaces; start this through drive.py")
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


class Client:
    """The client process, on a pseudo-terminal or on pipes, and everything it has printed."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, tty: bool) -> None:
        self.raw, self.seen = b"", 0
        self.fd, child = os.openpty() if tty else os.pipe()
        if tty:
            fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
            argv = ["setsid", "--ctty", *argv]
        self.process = subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdout=child,
            stderr=child,
            stdin=child if tty else subprocess.DEVNULL,
            start_new_session=not tty,
        )
        os.close(child)
        self.reader = threading.Thread(target=self._read, args=(tty,), daemon=True)
        self.reader.start()

    def _read(self, tty: bool) -> None:
        with contextlib.suppress(OSError):
            while chunk := os.read(self.fd, 65536):
                self.raw += chunk
                for query, answer in (b"\x1b[6n", b"\x1b[1;1R"), (b"\x1b[c", b"\x1b[?62c"):
                    if tty and query in chunk:  # cursor position, terminal type
                        os.write(self.fd, answer)

    def output(self, start: int = 0) -> str:
        text = self.raw[start:].decode(errors="replace")
        return ESCAPES.sub("", re.sub(r"\x1b\[[\d;]*[CGH]", " ", text))

    def shows(self, text: str) -> bool:
        """Whether `text` was printed since the last input; terminals redraw, so ignore spacing."""
        return "".join(text.split()) in "".join(self.output(self.seen).split())

    def send(self, keys: str) -> None:
        self.seen = len(self.raw)
        os.write(self.fd, keys.encode())


def play(client: Client, steps: list[Any], cwd: Path, deadline: float) -> None:
    def wait(done: Callable[[], bool], what: str) -> None:
        while not done():
            if time.monotonic() > deadline or (client.process.poll() is not None and not done()):
                raise TimeoutError(what)
            time.sleep(0.05)

    for action, value in steps:
        if action == "expect":
            wait(partial(client.shows, value), f"never printed {value!r}")
        elif action == "file":
            wait((cwd / value).exists, f"never created {value!r}")
        elif action == "sleep":
            time.sleep(value)
        elif action == "keys":
            client.send(value)
        elif action == "type":
            client.send(value)
            time.sleep(0.7)  # otherwise Enter counts as part of a paste
            client.send("\r")
        elif action == "signal":
            os.killpg(client.process.pid, signal.Signals[f"SIG{value}"])
        else:
            raise ValueError(f"unknown step {action!r}")
    wait(lambda: client.process.poll() is not None, "never exited")


def main() -> None:
    loopback_only()
    spec = json.load(sys.stdin)
    FakeModel([Turn(**turn) for turn in spec["turns"]], Path(spec["log"]))
    start, problem = time.monotonic(), ""
    client = Client(spec["argv"], spec["env"], spec["cwd"], spec["tty"])
    try:
        play(client, spec["steps"], Path(spec["cwd"]), start + spec["timeout"])
    except TimeoutError as error:
        problem = str(error)
    seconds = time.monotonic() - start
    time.sleep(spec["linger"])
    client.reader.join(0.3)
    json.dump(
        {
            "returncode": client.process.poll(),
            "output": client.output(),
            "problem": problem,
            "seconds": seconds,
        },
        sys.stdout,
    )
    # This is PID 1, so the kernel now ends whatever the client left behind.


if __name__ == "__main__":
    main()
