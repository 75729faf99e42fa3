"""Diagnoses a transcript or a message array, and repairs it into a copy."""

import json
import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from handoff_tools.agents import all_clients
from handoff_tools.agents.client import Client, Json
from handoff_tools.agents.transcript import Entry, entries, entries_of, lines, records
from handoff_tools.errors import ContinuityError
from handoff_tools.notes.dates import instant
from handoff_tools.recovery import arrays, relink
from handoff_tools.recovery.detectors import Diagnosis, Writer
from handoff_tools.recovery.findings import Finding
from handoff_tools.store import files
from handoff_tools.store.project import Project
from handoff_tools.store.transcripts import Transcripts

_LARGEST_DOCUMENT = 64 * 2**20  # twice what an API accepts
_LONGEST_CALL = timedelta(minutes=10)
_RELINKED = ("broken-chain", "damaged-line")


@dataclass
class Recovery:
    """What is wrong with a file and, after a repair, with its copy."""

    path: Path
    format: str
    findings: list[Finding]
    repaired: Path | None = None
    remaining: list[Finding] | None = None
    advice: str = ""  # how to resume from the copy, or why there is none


def latest_transcript(project: Project, now: datetime) -> Path:
    """The project's latest session."""
    if not (found := Transcripts(project, now).recent(timedelta.max)):
        raise ContinuityError(f"No client has a session for {project.root}. Name a transcript.")
    return Path(found[0].path)


def recover(path: Path, out: Path | None, now: datetime) -> Recovery:
    """Diagnose a file in any format that we know and, given `out`, repair it there."""
    if not path.is_file():
        raise ContinuityError(f"{path} is not a file. Name a transcript or a JSON message array.")
    if out and os.path.lexists(out):
        raise ContinuityError(f"{out} exists, and a repair never overwrites. Name a new file.")
    if client := _client_of(path):
        return _transcript(client, path, out, now)
    return _document(path, out, now)


def _client_of(path: Path) -> Client | None:
    with path.open("rb") as file:
        for line in islice(lines(file), 200):
            if not line or line.startswith((b" ", b"\t", b"[")):  # part of one large JSON document
                continue
            if client := next(filter(None, map(_writer_of, records(line)[0])), None):
                return client
    return None


def _writer_of(record: Json) -> Client | None:
    return next((client for client in all_clients() if client.recognises(record)), None)


def _transcript(client: Client, path: Path, out: Path | None, now: datetime) -> Recovery:
    recovery = Recovery(path, client.name, _findings(client, entries(client, str(path)), now))
    if not out:
        return recovery
    faults = [finding for finding in recovery.findings if finding.kind in _RELINKED]
    if client.name != "claude" or not faults:
        recovery.advice = (
            f"No copy was written: {client.title} mends what it can of this when it resumes. "
            "Otherwise start a new session from `continuity load`."
        )
        return recovery
    _create(out, relink.repaired_lines(str(path)))
    remaining = _findings(client, entries(client, str(out)), now)
    if any(finding.kind in _RELINKED for finding in remaining):
        out.unlink()
        raise ContinuityError("A repair did not help. Start a new session from `continuity load`.")
    recovery.repaired, recovery.remaining = out, remaining
    command = shlex.join(["claude", "--resume", str(out.absolute()), "--fork-session"])
    recovery.advice = f"Resume from it, in the project's folder: {command}"
    if out.suffix != ".jsonl":
        recovery.advice += " (first rename it to end in .jsonl)"
    return recovery


def _findings(client: Client, found: Iterable[Entry], now: datetime) -> list[Finding]:
    diagnosis = Diagnosis(client.name, found)
    active = instant(diagnosis.session.active)
    writer: Writer = "recent" if active and now - active < _LONGEST_CALL else "silent"
    return diagnosis.findings("gone" if client.is_gone(diagnosis.session.id) else writer)


def _document(path: Path, out: Path | None, now: datetime) -> Recovery:
    """One JSON value: a message array, a request that holds one, or an older Gemini session."""
    text = files.read_text(path, _LARGEST_DOCUMENT).removeprefix("\ufeff")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        what = f"neither a transcript nor whole JSON ({error})" if text.strip() else "empty"
        raise ContinuityError(f"{path} is {what}. Name a transcript or a message array.") from error
    if isinstance(document, dict) and (client := _writer_of(document)):
        found = _findings(client, entries_of(client.reader(), document, 1), now)
        return Recovery(path, client.name, found, advice="No copy was written." if out else "")
    return _array(path, document, out)


def _array(path: Path, document: Any, out: Path | None) -> Recovery:
    key = None
    if isinstance(document, dict):
        key = "messages" if "messages" in document else "input"
    messages = document.get(key) if key else document
    if not isinstance(messages, list) or not messages:
        raise ContinuityError(f"{path} holds no messages. Name a transcript or a message array.")
    # The provider may hold the earlier turns, and with them the calls that these answer.
    continues = key and (document.get("previous_response_id") or document.get("conversation"))
    answers = list(takewhile(_is_output, messages)) if continues else []

    def findings(array: list[Json]) -> list[Finding]:
        found = arrays.diagnose(array[len(answers) :])
        return [replace(finding, line=finding.line + len(answers)) for finding in found]

    recovery = Recovery(path, "messages", findings(messages))
    if out:
        repaired = answers + arrays.repair(messages[len(answers) :])
        copy = json.dumps(document | {key: repaired} if key else repaired, indent=2) + "\n"
        _create(out, [copy.encode()])
        recovery.repaired, recovery.remaining = out, findings(repaired)
        recovery.advice = "To resume, send it in the place of the original messages."
    return recovery


def _is_output(item: Any) -> bool:
    return isinstance(item, dict) and str(item.get("type")).endswith("_output")


def _create(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a new file that only its owner can read, as a conversation may hold secrets."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        except BaseException:
            with suppress(OSError):
                path.unlink()
            raise
