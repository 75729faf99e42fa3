"""Diagnoses a transcript or a message array, and repairs it into a copy."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile
from pathlib import Path
from typing import Any

from handoff_tools.arrays import history as arrays
from handoff_tools.clients import all_clients
from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import session_coverage
from handoff_tools.evidence.reading import read_on
from handoff_tools.project.project import Project
from handoff_tools.sessions.findings import Finding, finding_of
from handoff_tools.sessions.fold import Fold, FoldState
from handoff_tools.sessions.session import Session, how_it_ended
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.files import Json
from handoff_tools.view import WorkTreeView

_LARGEST_DOCUMENT = 64 * 2**20  # twice what an API accepts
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


def recover(project: Project, name: str | None, out: Path | None, now: datetime) -> Recovery:
    """Diagnose a file in any format that we know, or the latest session, and repair it as `out`."""
    if out and os.path.lexists(out):
        raise ContinuityError(f"{out} exists, and a repair never overwrites. Name a new file.")
    view = WorkTreeView(project, now)
    if not name:
        if not (found := Catalog(project, now).recent(timedelta.max)):
            raise ContinuityError(f"No client has a session for {project.root}. Name a transcript.")
        return _session(found[0], out, view)
    if not os.path.isfile(name):
        return _session(_session_named(name, Catalog(project, now)), out, view)
    if name.endswith(".zst"):
        raise ContinuityError(f"{name} is compressed. Unpack it with `zstd -d`.")
    transcripts = (
        client.transcript_at(name) for client in all_clients() if client.recognises_file(name)
    )
    if transcript := next(transcripts, None):
        return _session(transcript, out, view)
    return _array(Path(name), _document(name), out)


def _session_named(id: str, catalog: Catalog) -> Transcript:
    starts = ((each, each.client.start_of(each)) for each in catalog.recent(timedelta.max))
    found = {start.id: each for each, start in starts if start and start.id.startswith(id)}
    if id in found or len(found) == 1:
        return found.get(id) or found.popitem()[1]
    if found:
        raise ContinuityError(f"{len(found)} sessions begin with {id!r}. Type more of the id.")
    for client in all_clients():
        if reason := client.why_absent(id):
            raise ContinuityError(f"The session {id} cannot be read: {reason}")
    raise ContinuityError(
        f"{id} is not a file, nor a session of this project. Name a transcript or a message array."
    )


def _session(transcript: Transcript, out: Path | None, view: WorkTreeView) -> Recovery:
    client = transcript.client
    recovery = Recovery(Path(transcript.path), client.name, _diagnose(transcript, view))
    if not out:
        return recovery
    can_help = any(finding.kind in _RELINKED for finding in recovery.findings)
    if not (copy := client.repaired(transcript) if can_help else None):
        recovery.advice = (
            f"No copy was written: {client.title} mends what it can of this when it resumes. "
            "Otherwise start a new session from `continuity load`."
        )
        return recovery
    _create(out, copy)
    remaining = _diagnose(transcript._replace(path=str(out)), view)
    if any(finding.kind in _RELINKED for finding in remaining):
        out.unlink()
        raise ContinuityError("A repair did not help. Start a new session from `continuity load`.")
    recovery.repaired = out
    recovery.remaining = remaining
    recovery.advice = client.resume_advice(str(out.absolute()))
    return recovery


def _diagnose(transcript: Transcript, view: WorkTreeView) -> list[Finding]:
    fold = Fold(FoldState.at_start(transcript.client.name), view.project.redactor)
    session = read_on(transcript, fold, Cursor())
    return _findings_in(session_coverage(session, transcript, view).session, view.now)


def _document(path: str) -> Any:
    text = files.read_text(path, _LARGEST_DOCUMENT).removeprefix("\ufeff")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        what = f"neither a transcript nor whole JSON ({error})" if text.strip() else "empty"
        raise ContinuityError(f"{path} is {what}. Name a transcript or a message array.") from error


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
        recovery.repaired = out
        recovery.remaining = findings(repaired)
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


def _findings_in(session: Session, now: datetime) -> list[Finding]:
    """All that is wrong with a session, in the order of its lines."""
    found = list(map(finding_of, session.current_faults(now)))
    if session.ending != "finished":
        meaning = f"The session {how_it_ended(session)}."
        found.append(Finding("interrupted", "advice", session.last_line, meaning))
    if session.is_illegible and all(fault.kind != "damaged-line" for fault in session.faults):
        meaning = "continuity understands almost nothing of this, and so may miss its faults."
        found.append(Finding("unknown-format", "loses-history", 1, meaning))
    return sorted(found, key=lambda finding: finding.line)
