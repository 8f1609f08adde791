"""Load for a model that generates nothing. Its input takes the place of the output, so that the same limits apply."""

from __future__ import annotations

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from ..._base import bounded, fs
from ..._base.errors import Refusal
from ..._spec.workload import Workload
from ..endpoint import NoAnswer
from ..smoke import clip, speech
from .client import Client
from .shapes import Shape

BACKENDS = {
    Workload.EMBED: {"backend": "openai-embeddings", "endpoint": "/v1/embeddings", "dataset-name": "random"},
    Workload.SCORE: {"backend": "vllm-rerank", "endpoint": "/v1/rerank", "dataset-name": "random-rerank"},
}
# A request takes milliseconds, so a point needs more of them to be steady.
MORE_REQUESTS = 8
FAST, TOKENIZER = "tokenizer.json", bounded.Limits(mebibytes=128, values=5_000_000)


@dataclass(frozen=True)
class OnePass(Client):
    def fitted(self, shape: Shape, context: int | None) -> Shape:
        """The contexts of encoders are short."""
        length = len(clip.WORDS.split()) if self.workload == Workload.TRANSCRIBE else shape.input_len
        return shape._replace(input_len=min(length, (context or 2 * length) // 2), output_len=1)

    def run(self, shape: Shape, requests: int, timeout: float) -> dict[str, Any]:
        if self.workload == Workload.TRANSCRIBE:
            found = self._transcribe(shape, requests, time.monotonic() + timeout)
        else:
            found = super().run(shape, requests * MORE_REQUESTS, timeout)
        taken = found.get("median_e2el_ms")
        return {
            **found,
            "total_output_tokens": found["total_input_tokens"],
            "output_throughput": found["total_token_throughput"],
            "median_ttft_ms": taken,
            "median_tpot_ms": taken and taken / shape.input_len,
        }

    def _load(self, shape: Shape, requests: int, scratch: Path) -> dict[str, Any]:
        return {**BACKENDS[self.workload], "random-input-len": shape.input_len, "tokenizer": self._unpadded(scratch)}

    def _unpadded(self, scratch: Path) -> str:
        """An encoder's tokenizer may pad or cut every text to one length, and vllm-rs then cannot make a prompt."""
        source, copy = Path(self.tokenizer), scratch / "tokenizer"
        settings = bounded.read_json(source / FAST, TOKENIZER) if (source / FAST).is_file() else {}
        if not (settings.get("padding") or settings.get("truncation")):
            return self.tokenizer
        for path in (path for path in source.iterdir() if path.suffix in (".json", ".txt", ".model", ".py")):
            fs.write(copy / path.name, path.read_bytes())
        fs.write(copy / FAST, json.dumps({**settings, "padding": None, "truncation": None}))
        return str(copy)

    def _transcribe(self, shape: Shape, requests: int, deadline: float) -> dict[str, Any]:
        """vLLM's clients would need a dataset of speech from the Hub. A word of the clip counts as a token."""

        def seconds(_number: int) -> float | None:
            began = time.monotonic()
            try:
                self.endpoint.call(speech.request(self.endpoint.model), deadline)
            except NoAnswer:
                raise
            except Refusal:
                return None
            return time.monotonic() - began

        began = time.monotonic()
        with ThreadPoolExecutor(shape.concurrency) as pool:
            times = list(filter(None, pool.map(seconds, range(requests))))
        duration, words = time.monotonic() - began, len(times) * shape.input_len
        counts = {"num_prompts": requests, "completed": len(times), "total_input_tokens": words}
        speeds = {"total_token_throughput": words / duration, "median_e2el_ms": 1000 * median(times) if times else None}
        return {**counts, "duration": duration, **speeds}
