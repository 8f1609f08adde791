"""Asks the host's own replicas for signs of life. It needs no library, so that any Python can look at a host."""

from __future__ import annotations

import contextlib
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from .._base import bounded
from .._base.errors import Refusal
from .._spec.workload import Call

# The KV cache's usage is here because during a long prefill nothing else moves.
SIGNS_OF_WORK = (
    "vllm:generation_tokens_total",
    "vllm:prompt_tokens_total",
    "vllm:iteration_tokens_total_count",
    "vllm:kv_cache_usage_perc",
)
LONGEST_REPLY = 8 << 20


class Silent(Refusal):
    """Nothing listens there, or it did not answer in time."""


class Servers:
    def try_out(self, url: str, call: Call, timeout: float) -> None:
        status, text = _ask(url, call.path, timeout, call)
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if status == 200 and bounded.parse_json("The reply", text)[call.answer] not in (None, []):
                return
        raise Refusal(f"{url} answered {status} without a result: {' '.join(text[:300].split())}")

    def order(self, url: str, path: str, timeout: float) -> None:
        status, text = _ask(url, path, timeout, Call(path, "application/json", b"", ""))
        if status != 200:
            raise Refusal(f"{url}{path} answered {status}: {' '.join(text[:300].split())}")

    def is_healthy(self, url: str, timeout: float) -> bool:
        with contextlib.suppress(Silent):
            return _ask(url, "/health", timeout)[0] == 200
        return False

    def work(self, url: str, timeout: float) -> list[str] | None:
        """Counters that move while it works. None if it does not tell."""
        with contextlib.suppress(Silent):
            status, text = _ask(url, "/metrics", timeout)
            return [line for line in text.splitlines() if line.startswith(SIGNS_OF_WORK)] if status == 200 else None
        return None


def _ask(url: str, path: str, timeout: float, call: Call | None = None) -> tuple[int, str]:
    try:
        with contextlib.closing(HTTPConnection(urlsplit(url).netloc, timeout=max(timeout, 0.001))) as connection:
            if call:
                connection.request("POST", path, call.body, {"Content-Type": call.content_type})
            else:
                connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read(LONGEST_REPLY).decode(errors="replace")
    except (OSError, HTTPException) as error:
        raise Silent(f"{url} did not answer: {error}.") from error
