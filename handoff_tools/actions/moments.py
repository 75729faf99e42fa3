"""What we do at each moment that a client's hook reports.

A tool call is by far the commonest, so everything that it does not need is imported late.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, cast

from handoff_tools.agents.client import Client, Json, Moment
from handoff_tools.agents.transcript import LONGEST_LINE, tail
from handoff_tools.errors import ContinuityError
from handoff_tools.recovery import guidance
from handoff_tools.recovery.signs import checksum
from handoff_tools.store import cache, files

if TYPE_CHECKING:
    from datetime import datetime

    from handoff_tools.store.transcripts import Transcript

_REMEMBERED = 30


class Occasion:
    """One call of a hook. `scope` says whether the project's settings or the user's made it."""

    def __init__(self, client: Client, payload: Json, root: str, scope: str, now: datetime) -> None:
        self.client, self.payload, self.root = client, payload, root
        self.scope, self.now = scope, now
        self.session_id = str(payload.get("session_id") or "")
        self.path = str(payload.get("transcript_path") or "")
        self.context: list[str] = []  # for the model; it holds what was gathered before a failure

    def handle(self, moment: Moment) -> None:
        """Do what the moment calls for."""
        name = f"hooks/{self.client.name}-{checksum(self.session_id):08x}"
        with files.locked(cache.folder(self.root, "hooks")):
            memory = cache.load(self.root, name)
            if not self._claim(memory):
                return
            client, payload = self.client, self.payload
            is_compacting = moment == "compact" and client.compacts(payload, memory, self._tokens)
            source = client.briefing_due(moment, payload, memory)
            self._note_turn(moment, memory)
            advice = self._guide(memory) if moment == "tool" else None
            try:
                cache.store(self.root, name, memory)
            except OSError:
                if moment != "start":  # a full disk is no reason to go without a briefing
                    raise
        if advice:
            self.context += [f"continuity: {line}" for line in advice.lines]
        if source:
            self._brief(source)
        if advice and advice.diagnosis:
            self._hand_off("scheduled", "interrupted", advice.diagnosis)
        elif is_compacting or moment == "end":
            self._hand_off("pre-compact" if is_compacting else "session-end")

    def _claim(self, memory: Json) -> bool:
        """With hooks in both the project's and the user's settings, each event comes twice."""
        event, claims = str(checksum(json.dumps(self.payload))), memory.get("claims", {})
        scope = claims.pop(event, self.scope)
        memory["claims"] = dict([*claims.items(), (event, scope)][-_REMEMBERED:])
        return bool(scope == self.scope)

    def _tokens(self) -> int:
        """The tokens in context. One huge result can push the last count out of the usual tail."""
        near = guidance.tokens_in(tail(self.client, self.path)).tokens
        return near or guidance.tokens_in(tail(self.client, self.path, LONGEST_LINE)).tokens

    def _note_turn(self, moment: Moment, memory: Json) -> None:
        turn = self.payload.get(self.client.turn_key)
        if moment == "prompt" or (moment == "tool" and turn != memory.get("turn")):
            memory["turn"] = turn
            guidance.begin_turn(cast(guidance.Memory, memory))

    def _guide(self, memory: Json) -> guidance.Guidance:
        call, result = self.client.tool_use(self.payload)
        agent = str(self.payload.get("agent_id") or "")
        use = guidance.ToolUse(call, result, agent, self.client.window(self.payload))
        return guidance.guide(use, tail(self.client, self.path), cast(guidance.Memory, memory))

    def _transcript(self) -> Transcript | None:
        from handoff_tools.store.transcripts import Transcript

        return Transcript.at(self.client, self.path)

    def _brief(self, source: str) -> None:
        from handoff_tools.actions.briefing import brief
        from handoff_tools.actions.record import Recipient
        from handoff_tools.store.project import Project

        recipient = Recipient(self.session_id, source, self._transcript())
        self.context.append(brief(Project.find(self.root), recipient, self.now)[0])

    def _hand_off(self, trigger: str, status: str = "", summary: str = "") -> None:
        from handoff_tools.actions.handoff import Request, hand_off_session
        from handoff_tools.store.project import Project

        request = Request(trigger, status, self.session_id, summary)
        report = hand_off_session(Project.find(self.root), request, self._transcript(), self.now)
        if summary and report.written:
            self.context.append(f"continuity: Your work is saved in {report.written[0].name}.")
        if report.error:
            raise ContinuityError(report.error)
