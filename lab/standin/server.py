"""The stand-in's OpenAI-style routes, on bare asyncio so that its wheel needs no other package."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import re
import sys
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from . import answers


class Server:
    def __init__(
        self, names: list[str], fault: Callable[[], str], token_seconds: float, prefill_seconds: float = 0
    ) -> None:
        self.names = names
        self.fault = fault
        self.token_seconds = token_seconds
        self.prefill_seconds = prefill_seconds
        self.generated = 0
        self.is_asleep, self.since_waking = False, ""  # the second is the fault that a wake has left
        self.adapters: dict[str, bool] = {}  # whether each changes the scores

    async def serve(self, host: str, port: int) -> None:
        async with await asyncio.start_server(self._connection, host, port, backlog=2048) as server:
            await server.serve_forever()

    async def _connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError), contextlib.closing(writer):
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = dict(line.lower().split(": ", 1) for line in lines)
            body = await reader.readexactly(int(headers.get("content-length", 0)))
            is_form = "multipart" in headers.get("content-type", "")
            request = {"prompt": "a form"} if is_form else json.loads(body or "{}")
            kind = "text/event-stream" if request.get("stream") else "application/json"
            path = first.split()[1]
            status = "404 Not Found" if "tokenize" in path else request.get("status", "200 OK")
            head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\n"
            head += "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
            async for piece in self._answer(path, request):
                writer.write(f"{head}{len(piece.encode()):x}\r\n{piece}\r\n".encode())
                head = ""
                await writer.drain()
            writer.write(b"0\r\n\r\n")
            await writer.drain()

    async def _answer(self, path: str, request: dict[str, Any]) -> AsyncIterator[str]:
        if path == "/metrics":
            yield f'vllm:generation_tokens_total{{pid="{os.getpid()}"}} {self.generated}\n'
            for counter in ("drafts", "accepted_tokens"):
                yield f"vllm:spec_decode_num_{counter}_total {self.generated * 4}\n"
        elif "tokenize" in path:
            yield "{}"
        elif path.startswith(("/sleep", "/wake_up")):
            self._sleep(path.startswith("/sleep"))
            yield "{}"
        elif not request:
            yield json.dumps({"data": [{"id": name, "max_model_len": _context_length()} for name in self.names]})
        else:
            async for piece in self._generate(request):
                yield piece

    def _sleep(self, is_asleep: bool) -> None:
        """The lab's nvidia-smi reads the mark."""
        mark = Path(f"/dev/shm/gpu-asleep-{os.getpid()}")  # noqa: S108
        mark.touch() if is_asleep else mark.unlink(missing_ok=True)
        self.is_asleep = is_asleep
        self.since_waking = {"wakes-nonsense": "nonsense", "wakes-never": "freeze"}.get(self.fault(), "")

    async def _generate(self, request: dict[str, Any]) -> AsyncIterator[str]:
        fault = "freeze" if self.is_asleep else self.since_waking or self.fault().partition("wakes-")[0]
        if fault == "dies-when-asked":
            print("ERROR EngineCore encountered a fatal error.\nERROR KeyError: 'request-1'", flush=True)
            os._exit(0)
        if fault == "freeze":
            await asyncio.sleep(86400)
        name = request["model"] if request.get("model") in self.adapters else self.names[0]
        fault = fault or "drifted" * self.adapters.get(name, False)
        # Tests tell from these who answered.
        reply: dict[str, Any] = {"model": name, "system_fingerprint": str(os.getpid())}
        is_chat = "messages" in request
        is_load = not is_chat or request.get("ignore_eos")
        tokens = request.get("max_completion_tokens", request.get("max_tokens", 16)) if is_load else 8
        # By the clock, so that the pace is the same under any load.
        due = time.monotonic() + self.prefill_seconds
        sent = 0
        # A test's stream can last until the fault file holds a word of its choice.
        while sent < tokens or ("until" in request and request["until"] != self.fault()):
            sent += 1
            due += 0.2 if fault == "slow" else self.token_seconds
            await asyncio.sleep(due - time.monotonic())
            self.generated += 1
            if request.get("stream") and is_load:
                word = {"delta": {"content": " word"}} if is_chat else {"text": " word"}
                yield _event({**reply, "choices": [{"index": 0, **word}]})
        choice = answers.chat(request, fault) if is_chat else answers.completion(request, fault)
        read = answers.prompt_tokens(request)
        usage = {"prompt_tokens": read, "completion_tokens": sent, "total_tokens": read + sent}
        if not request.get("stream"):
            yield json.dumps({**reply, "choices": [choice], "usage": usage})
            return
        if not is_load:
            yield _event({**reply, "choices": [{"delta": choice.pop("message"), **choice}]})
        yield _event({**reply, "choices": [], "usage": usage}) + "data: [DONE]\n\n"


def _event(chunk: dict[str, Any]) -> str:
    return f"data: {json.dumps(chunk)}\n\n"


def _context_length() -> int:
    """As in vLLM, the option or else the model's own."""
    if given := re.search(r"--max-model-len[= ](\d+)\b", " ".join(sys.argv)):
        return int(given[1])
    with contextlib.suppress(OSError, LookupError, ValueError):
        config = json.loads(Path(sys.argv[sys.argv.index("serve") + 1], "config.json").read_text())
        return int(config.get("text_config", config)["max_position_embeddings"])
    return 8192
