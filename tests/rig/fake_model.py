"""A scripted model server for the Anthropic Messages, OpenAI Responses and Gemini APIs."""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PORT = 8787  # every run has its own network namespace, so a fixed port never clashes
URL = f"http://127.0.0.1:{PORT}"
SIDE_REPLY = "<state_snapshot>FAKE SUMMARY of the work so far.</state_snapshot>"


@dataclass
class Turn:
    """One model reply. A tool call is (name, arguments); str arguments mean a free-form tool."""

    text: str = ""
    calls: list[tuple[str, Json | str]] = field(default_factory=list)
    thinking: str = ""
    input_tokens: int = 1000  # report a large number to provoke automatic compaction
    status: int = 200  # anything else is sent as an API error whose message is `text`
    delay: float = 0  # seconds to wait before answering
    when: str = ""  # serve only to a request that contains this text


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def anthropic(turn: Turn, model: str) -> Iterator[Json]:
    blocks: list[tuple[Json, list[Json]]] = []
    if turn.thinking:
        blocks.append(
            (
                {"type": "thinking", "thinking": "", "signature": ""},
                [
                    {"type": "thinking_delta", "thinking": turn.thinking},
                    {"type": "signature_delta", "signature": "ZmFrZS1zaWduYXR1cmU="},
                ],
            )
        )
    if turn.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": turn.text}]))
    for name, args in turn.calls:
        blocks.append(
            (
                {"type": "tool_use", "id": _id("toolu"), "name": name, "input": {}},
                [{"type": "input_json_delta", "partial_json": json.dumps(args)}],
            )
        )
    usage = {
        "input_tokens": turn.input_tokens,
        "output_tokens": 1,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
    }
    yield {
        "type": "message_start",
        "message": {
            "id": _id("msg"),
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": usage,
        },
    }
    for index, (start, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "usage": {"output_tokens": 50},
        "delta": {"stop_reason": "tool_use" if turn.calls else "end_turn", "stop_sequence": None},
    }
    yield {"type": "message_stop"}


def openai(turn: Turn, model: str) -> Iterator[Json]:
    items: list[Json] = []
    if turn.thinking:
        items.append(
            {
                "type": "reasoning",
                "id": _id("rs"),
                "encrypted_content": "ZmFrZQ==",
                "summary": [{"type": "summary_text", "text": turn.thinking}],
            }
        )
    if turn.text:
        items.append(
            {
                "type": "message",
                "id": _id("msg"),
                "role": "assistant",
                "content": [{"type": "output_text", "text": turn.text}],
            }
        )
    for name, args in turn.calls:
        namespace, _, name = name.rpartition(".")
        call: Json = {"call_id": _id("call"), "name": name}
        if namespace:
            call["namespace"] = namespace
        if isinstance(args, str):
            items.append({"type": "custom_tool_call", "input": args, **call})
        else:
            items.append({"type": "function_call", "arguments": json.dumps(args), **call})
    response = {"id": _id("resp"), "model": model}
    yield {"type": "response.created", "response": response}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {
        "type": "response.completed",
        "response": {
            **response,
            "usage": {
                "input_tokens": turn.input_tokens,
                "output_tokens": 50,
                "total_tokens": turn.input_tokens + 50,
            },
        },
    }


def gemini(turn: Turn, model: str) -> Iterator[Json]:
    parts: list[Json] = []
    if turn.thinking:
        parts.append({"text": turn.thinking, "thought": True})
    if turn.text:
        parts.append({"text": turn.text})
    parts += [{"functionCall": {"name": name, "args": args}} for name, args in turn.calls]
    yield {
        "modelVersion": model,
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": turn.input_tokens,
            "candidatesTokenCount": 50,
            "totalTokenCount": turn.input_tokens + 50,
        },
    }


class FakeModel(ThreadingHTTPServer):
    """Serves `turns` in order on loopback and appends each request to `log` as a JSON line.

    Requests that offer no tools or demand a JSON format (titles, some summaries) are side
    requests: they get SIDE_REPLY unless a turn's `when` matches. Once the script is used up,
    the reply is "Done."
    """

    daemon_threads = True

    def __init__(self, turns: list[Turn], log: Path) -> None:
        super().__init__(("127.0.0.1", PORT), _Handler)
        self.turns, self.log, self.lock = list(turns), log, threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take(self, path: str, body: Json) -> Turn:
        text = json.dumps(body)
        tools = body.get("tools") or any(item.get("tools") for item in body.get("input", []))
        side = not tools or "format" in body.get("text", {})
        with self.lock:
            with self.log.open("a") as log:
                print(json.dumps({"path": path, "side": side, "body": body}), file=log)
            for index, turn in enumerate(self.turns):
                if (turn.when in text) if turn.when else not side:
                    return self.turns.pop(index)
        return Turn(SIDE_REPLY if side else "Done.")


class _Handler(BaseHTTPRequestHandler):
    server: FakeModel

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self, status: int, payload: str, kind: str = "application/json") -> None:
        data = payload.encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the client was interrupted or killed

    def do_GET(self) -> None:
        self.reply(404, "{}")

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            count = len(json.dumps(body)) // 4
            return self.reply(200, json.dumps({"input_tokens": count, "totalTokens": count}))
        if not path.endswith(("/messages", "/responses", "enerateContent")):
            return self.reply(404, "{}")
        turn = self.server.take(path, body)
        time.sleep(turn.delay)
        if turn.status != 200:
            kind = "invalid_request_error" if turn.status == 400 else "api_error"
            error = {"type": kind, "message": turn.text, "code": turn.status}
            if path.endswith("/responses"):
                del error["code"]
            return self.reply(turn.status, json.dumps({"type": "error", "error": error}))
        if path.endswith("enerateContent"):
            chunk = json.dumps(next(gemini(turn, path.rpartition("/")[2].partition(":")[0])))
            if path.endswith(":generateContent"):
                return self.reply(200, chunk)
            return self.reply(200, f"data: {chunk}\n\n", "text/event-stream")
        events = (anthropic if path.endswith("/messages") else openai)(turn, body.get("model", ""))
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return self.reply(200, stream, "text/event-stream")
