"""Diagnoses and repairs raw message arrays, by the providers' strict rules."""

import copy
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, zip_longest
from operator import ne
from typing import Any

from handoff_tools.arrays import malformed
from handoff_tools.arrays.providers import Piece, provider_of
from handoff_tools.privacy.thinking import has_leak, without_tags
from handoff_tools.sessions.content import canonical, text_of
from handoff_tools.sessions.detectors import Detectors
from handoff_tools.sessions.events import Call, Event, Message, Outcome, Result
from handoff_tools.sessions.findings import Finding, finding_of
from handoff_tools.sessions.tracker import Tracker
from handoff_tools.system.errors import ContinuityError


def diagnose(messages: list[dict[str, Any]]) -> list[Finding]:
    """The faults in an Anthropic Messages, OpenAI Chat or OpenAI Responses array."""
    history = _History(messages)
    tracker = Tracker()
    detectors = Detectors()
    for piece in history.pieces:
        if event := history.event_of(piece):
            tracker.see(event, piece.position)
            detectors.see(event, piece.position)
    # How calls and results pair up is judged by the provider's own rules instead.
    others = (fault for fault in tracker.faults if fault.kind not in ("lost", "orphan"))
    advice = map(finding_of, [*others, *detectors.damage])
    return sorted(
        [*history.faults(), *malformed.faults_in(messages), *advice],
        key=lambda finding: finding.line,
    )


def repair(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A copy of the array that its provider's pairing and thinking rules accept.

    No user text is dropped and no successful result is invented. A sound array comes back equal.
    """
    provider_of(messages)  # refuses what is no array
    sound = malformed.repaired(messages)
    changed = next(
        (n for n, pair in enumerate(zip(sound, messages, strict=True), 1) if ne(*pair)), None
    )
    history = _History(sound)
    pieces = history.repaired(changed)
    if pieces == history.pieces:
        return copy.deepcopy(sound)
    repaired = malformed.repaired(history.provider.assemble(pieces, sound))
    if fault := next(_History(repaired).faults(), None):
        raise ContinuityError(
            f"A repair would leave a fault ({fault.kind}), so none was made. "
            "Start a new session from a handoff."
        )
    return copy.deepcopy(repaired)


class _History:
    """An array's pieces, with each call matched to its result."""

    def __init__(self, messages: list[dict[str, Any]]) -> None:
        self.provider = provider_of(messages)
        self.pieces = list(self.provider.pieces(messages))
        self.order = {piece: index for index, piece in enumerate(self.pieces)}
        self.results: dict[Piece, Piece] = {}  # by call
        waiting: dict[str, list[Piece]] = defaultdict(list)
        strays: dict[str, deque[Piece]] = defaultdict(deque)
        for piece in self.pieces:
            if piece.kind == "call":
                waiting[piece.id].append(piece)
            elif piece.kind == "result" and waiting[piece.id]:
                self.results[waiting[piece.id].pop()] = piece
            elif piece.kind == "result":
                strays[piece.id].append(piece)
        for id, calls in waiting.items():  # a real result found anywhere beats a placeholder
            self.results |= zip(calls, strays[id], strict=False)
        self.owned = set(self.results.values())

    def faults(self) -> Iterator[Finding]:
        """What would make the API refuse the array."""

        def fault(kind: str, piece: Piece, meaning: str) -> Finding:
            return Finding(kind, "blocks", piece.position, meaning)

        ids: set[str] = set()
        for last, calls in self._turns().items():
            for call in calls:
                if call.id in ids:
                    yield fault("duplicate-id", call, "An earlier call has the same id.")
                ids.add(call.id)
                if call not in self.results:
                    yield fault("missing-result", call, "This call has no result.")
            for result in self._misplaced(last, calls):
                yield fault("misplaced-result", result, "This result does not follow its call.")
        for piece in self.pieces:
            if piece.kind == "result" and piece not in self.owned:
                yield fault("orphan-result", piece, "This result answers no call.")
        for piece in self._rejected_thinking(self.pieces):
            yield fault(self.provider.thinking_fault, piece, "The API will refuse this thinking.")

    def repaired(self, changed: int | None) -> list[Piece]:
        """The pieces of a sound array. `changed` is the first message that has been repaired."""
        pieces = [kept for piece in self._paired() if (kept := _without_leak(piece))]
        if not self.provider.thinking_binds_prefix:
            while rejected := self._rejected_thinking(pieces):
                pieces = [piece for piece in pieces if piece not in rejected]
            return pieces
        # Signed thinking is valid only while everything before it stays as the model saw it.
        rejected = self._rejected_thinking(pieces)
        rejected |= {piece for piece in pieces if changed and piece.position >= changed}
        pairs = enumerate(zip_longest(pieces, self.pieces))
        change = next((n for n, (new, old) in pairs if new is not old or new in rejected), None)
        if change is None:
            return pieces
        return pieces[:change] + [piece for piece in pieces[change:] if piece.kind != "thinking"]

    def event_of(self, piece: Piece) -> Event | None:
        """A piece in the terms that the detectors know."""
        if piece.kind == "call":
            tool, arguments = self.provider.call_parts(piece)
            command = text_of(arguments.get("command")) if isinstance(arguments, dict) else ""
            return Call(piece.id, str(tool), canonical(arguments), command)
        if piece.kind == "result":
            text = text_of(piece.data.get(self.provider.output_key))
            failure: Outcome = "timeout" if "Command timed out after" in text else "failed"
            return Result(piece.id, failure if piece.data.get("is_error") else "ok", text)
        if piece.kind == "other" and piece.role in ("user", "assistant"):
            text = text_of(piece.data.get("content") or piece.data)
            return Message("user" if piece.role == "user" else "model", text)
        return None

    def _turns(self) -> dict[Piece, list[Piece]]:
        """The calls of each model turn, by the piece that their results have to follow."""
        turns = {}
        calls = []
        for piece, following in zip_longest(self.pieces, self.pieces[1:]):
            if piece.kind == "call":
                calls.append(piece)
            if calls and self.provider.ends_turn(piece, following):
                turns[piece] = calls
                calls = []
        return turns

    def _answers(self, calls: list[Piece]) -> list[Piece]:
        return sorted(
            (self.results[c] for c in calls if c in self.results), key=self.order.__getitem__
        )

    def _misplaced(self, last: Piece, calls: list[Piece]) -> list[Piece]:
        start = end = self.order[last] + 1
        while end < len(self.pieces) and self.pieces[end].kind == "result":
            end += 1
        window = range(start, end if self.provider.results_follow_at_once else len(self.pieces))
        return [result for result in self._answers(calls) if self.order[result] not in window]

    def _rejected_thinking(self, pieces: list[Piece]) -> set[Piece]:
        return {
            piece
            for piece, following in zip_longest(pieces, pieces[1:])
            if piece.kind == "thinking" and self.provider.is_rejected(piece, following)
        }

    def _paired(self) -> Iterator[Piece]:
        turns = self._turns()
        new = self._with_unique_ids()
        moved = {
            result
            for last, calls in turns.items()
            for result in self._answers(calls)
            if self.provider.results_follow_at_once or self.order[result] < self.order[last]
        }
        for piece in self.pieces:
            if piece.kind == "result" and piece not in self.owned:
                for data in self.provider.as_text(piece):
                    yield Piece(piece.position, "user", "other", data)
            elif piece not in moved:
                yield new.get(piece, piece)
            calls = turns.get(piece, [])
            yield from (
                new.get(result, result) for result in self._answers(calls) if result in moved
            )
            for call in (new.get(call, call) for call in calls if call not in self.results):
                yield Piece(
                    call.position, "user", "result", self.provider.placeholder(call), call.id
                )

    def _with_unique_ids(self) -> dict[Piece, Piece]:
        """Replacements for each later call that repeats an id, and for its result."""
        taken = {piece.id for piece in self.pieces}
        seen: set[str] = set()
        new = {}
        numbers = count(2)
        for call in (piece for piece in self.pieces if piece.kind == "call"):
            if call.id in seen:
                while (id := f"{call.id}_{next(numbers)}") in taken:
                    pass
                for piece in filter(None, [call, self.results.get(call)]):
                    new[piece] = self.provider.renamed(piece, id)
            seen.add(call.id)
        return new


def _without_leak(piece: Piece) -> Piece | None:
    """The model's words without leaked tags; None for a text block that held nothing else."""
    if piece.kind != "other" or piece.role != "assistant":
        return piece
    data = _cleaned(piece.data)
    if data == piece.data:
        return piece
    is_blank = data.get("type") == "text" and not text_of(data).strip()
    return None if is_blank else replace(piece, data=data)


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return value | {key: _cleaned(value[key]) for key in ("text", "content") if key in value}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    while isinstance(value, str) and has_leak(value):
        value = without_tags(value)
    return value
