"""Asks the host's own replicas for signs of life. It needs no library, so that any Python can look at a host."""

from __future__ import annotations

import contextlib
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from .._base import bounded
from .._base.errors import Refusal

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
    def generate(self, url: str, timeout: float) -> None:
        """One real token. /health runs no model, so a hung engine passes it."""
        status, text = _ask(url, "/v1/completions", timeout, '{"model": "default", "prompt": "Hello", "max_tokens": 1}')
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if status == 200 and bounded.parse_json("The reply", text)["choices"]:
                return
        raise Refusal(f"{url} answered {status} without a token: {' '.join(text[:300].split())}")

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


def _ask(url: str, path: str, timeout: float, body: str | None = None) -> tuple[int, str]:
    try:
        with contextlib.closing(HTTPConnection(urlsplit(url).netloc, timeout=max(timeout, 0.001))) as connection:
            connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            return reply.status, reply.read(LONGEST_REPLY).decode(errors="replace")
    except (OSError, HTTPException) as error:
        raise Silent(f"{url} did not answer: {error}.") from error
