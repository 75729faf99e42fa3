"""A hook that logs its input and answers as told. Usage: probe_hook.py DIR

Appends to DIR/hooks.jsonl. DIR/replies.json may map an event name to
{"stdout": text or JSON, "stderr": text, "exit": code, "sleep": seconds}; in the output,
"{n}" becomes the number of this call and "{source}" the payload's source.
"""

import json
import os
import sys
import time
from pathlib import Path


def main(folder: Path) -> int:
    payload = json.load(sys.stdin)
    log, replies = folder / "hooks.jsonl", folder / "replies.json"
    transcript = Path(payload.get("transcript_path") or "")
    with log.open("a") as out:
        out.write(
            json.dumps(
                {
                    "payload": payload,
                    "cwd": os.getcwd(),
                    "time": time.time(),
                    "env": {
                        k: v
                        for k, v in os.environ.items()
                        if k.endswith(("PROJECT_DIR", "SESSION_ID"))
                    },
                    "transcript_lines": transcript.read_bytes().count(b"\n")
                    if transcript.is_file()
                    else None,
                }
            )
            + "\n"
        )
    event = payload["hook_event_name"]
    reply = json.loads(replies.read_text()).get(event, {}) if replies.exists() else {}
    start = time.monotonic()
    while (alive := time.monotonic() - start) < reply.get("sleep", 0):
        with (folder / f"{event}.alive").open("a") as out:  # shows when the client killed us
            out.write(f"{alive:.1f}\n")
        time.sleep(0.1)
    stdout = reply.get("stdout", "")
    text = stdout if isinstance(stdout, str) else json.dumps(stdout)
    text = text.replace("{n}", str(log.read_bytes().count(b"\n")))
    sys.stdout.write(text.replace("{source}", str(payload.get("source"))))
    sys.stderr.write(reply.get("stderr", ""))
    return int(reply.get("exit", 0))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
