"""Measures points: a warm-up, the client's run, and the server's counters and power on either side of it."""

from __future__ import annotations

import contextlib
import math
import secrets
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from .._commands import TimedOut
from .._endpoint import NoAnswer
from .._errors import Refusal
from . import counters, power
from .client import Client
from .shapes import Shape

Point = dict[str, Any]

STATISTICS = ("mean", "median", "std", "p90", "p99", "p99.9")
LATENCIES = [f"{statistic}_{what}_ms" for what in ("ttft", "tpot", "itl", "e2el") for statistic in STATISTICS]
WARM_UP_TOKENS, WARM_UP_THREADS = 8, 1024
TEMPLATE_TOKENS = 64


class OutOfTime(Exception):
    """The budget ended before the point did."""


@dataclass(frozen=True)
class Bench:
    client: Client
    labels: Mapping[str, Any]  # of the server: gpus, tp, ep, speculative and so on
    rounds: int
    warmup_rounds: int
    timeout: float
    gpu_indexes: Sequence[int] = ()

    def require_room(self, shapes: Sequence[Shape]) -> None:
        context = self.client.endpoint.context_length(time.monotonic() + min(self.timeout, 30))
        for shape in shapes:
            if context and shape.input_len + shape.output_len + TEMPLATE_TOKENS * self.client.chat_template > context:
                cause = (
                    f"{shape.input_len} tokens in and {shape.output_len} out exceed the server's context of {context}"
                )
                raise Refusal(
                    cause + (", with the chat template." if self.client.chat_template else "."), "Lower them."
                )

    def measure(self, shape: Shape, end_of_budget: float = math.inf) -> Point:
        deadline = min(end_of_budget, time.monotonic() + self.timeout)
        try:
            return self._measure(shape, deadline)
        except (TimedOut, NoAnswer) as error:
            if time.monotonic() >= end_of_budget - 0.05:
                raise OutOfTime from error
            raise

    def _measure(self, shape: Shape, deadline: float) -> Point:
        began = time.monotonic()
        self._warm_up(shape, deadline)
        warmup_s = time.monotonic() - began
        before = counters.read(self.client.endpoint)
        with power.watched(self.gpu_indexes) as readings:
            result = self.client.run(shape, shape.concurrency * self.rounds, max(deadline - time.monotonic(), 0.001))
            joules = power.joules(readings, time.monotonic(), result["duration"])
        method = {"chat_template": self.client.chat_template, "range_ratio": self.client.range_ratio}
        labels = {**shape._asdict(), **self.labels, **method, "prompts": "own" if self.client.prompts else "random"}
        counted = counters.change(before, counters.read(self.client.endpoint))
        return {**to_point(result, labels, counted, joules), "warmup_s": warmup_s}

    def _warm_up(self, shape: Shape, deadline: float) -> None:
        """The clients' own warm-up repeats the first measured prompt, and would fall between the counters' readings."""
        endpoint = self.client.endpoint

        def ask(_number: int) -> None:
            # Token ids that every vocabulary has, so that the length is exact without a tokenizer.
            first = secrets.randbelow(700)
            prompt = [300 + secrets.randbelow(700), *(300 + (first + n) % 700 for n in range(shape.input_len - 1))]
            request = {"prompt": prompt, "max_tokens": min(WARM_UP_TOKENS, shape.output_len), "ignore_eos": True}
            # The measured requests will show what is wrong with a server that refuses these.
            with contextlib.suppress(Refusal):
                endpoint.text("/v1/completions", deadline, {"model": endpoint.model, "temperature": 0, **request})

        with ThreadPoolExecutor(min(shape.concurrency, WARM_UP_THREADS)) as pool:
            list(pool.map(ask, range(shape.concurrency * self.warmup_rounds)))


def to_point(
    result: Mapping[str, Any], labels: Mapping[str, Any], counted: Mapping[str, Any], joules: float | None = None
) -> Point:
    tpot, tokens, served = result.get("median_tpot_ms"), result["total_output_tokens"], counted.get("served_tokens")
    return {
        **labels,
        "requests": result["num_prompts"],
        "failed": result["num_prompts"] - result["completed"],
        "duration_s": result["duration"],
        "input_tokens": result["total_input_tokens"],
        "output_tokens": tokens,
        "tok_s_user": 1000 / tpot if tpot else None,
        "tok_s": result["output_throughput"],
        "tok_s_gpu": result["output_throughput"] / labels["gpus"],
        "total_tok_s": result["total_token_throughput"],
        "total_tok_s_gpu": result["total_token_throughput"] / labels["gpus"],
        **{name: result.get(name) for name in LATENCIES},
        **{name: value for name, value in counted.items() if name != "served_tokens"},
        "other_tokens": None if served is None else max(0, served - tokens),
        "joules_per_token": joules / tokens if joules and tokens else None,
    }
