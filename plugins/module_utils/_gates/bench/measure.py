"""Measures points: a warm-up, the client's run, and the server's counters and power on either side of it."""

from __future__ import annotations

import contextlib
import math
import secrets
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from ..._base.commands import TimedOut
from ..._base.errors import Refusal
from ..endpoint import Endpoint, NoAnswer
from . import counters, power
from .client import Client
from .result import LATENCIES
from .shapes import Shape

Point = dict[str, Any]

WARM_UP_TOKENS, WARM_UP_THREADS = 8, 1024
TEMPLATE_TOKENS = 64
PROBE_TOKENS = 2  # that the watchdog has an idle server generate
# vllm-rs gives up before its first request if one random prompt will not come to its length. Each run draws anew.
BAD_DRAW = "failed to converge"
MOST_DRAWS = 8


class OutOfTime(Exception):
    """The time ended before the point did. `seen` has what is known of the point all the same."""

    def __init__(self, seen: Point) -> None:
        super().__init__()
        self.seen = seen


@dataclass(frozen=True)
class Bench:
    client: Client
    labels: Mapping[str, Any]  # of the server: gpus, tp, ep, speculative and so on
    rounds: int
    warmup_rounds: int
    timeout: float
    gpu_indexes: Sequence[int] = ()
    neighbours: Sequence[Endpoint] = ()

    def context(self) -> int | None:
        return self.client.endpoint.context_length(time.monotonic() + min(self.timeout, 30))

    def has_room(self, shape: Shape, context: int | None) -> bool:
        needed = shape.input_len + shape.output_len + TEMPLATE_TOKENS * self.client.chat_template
        return not context or needed <= context

    def require_room(self, shapes: Sequence[Shape], context: int | None) -> None:
        for shape in shapes:
            if not self.has_room(shape, context):
                cause = (
                    f"{shape.input_len} tokens in and {shape.output_len} out exceed the server's context of {context}"
                )
                raise Refusal(
                    cause + (", with the chat template." if self.client.chat_template else "."), "Lower them."
                )

    def labelled(self, shape: Shape) -> Point:
        """The fields of a point that are known before it is measured."""
        method = {"chat_template": self.client.chat_template, "range_ratio": self.client.range_ratio}
        return {**shape._asdict(), **self.labels, **method, "prompts": "own" if self.client.prompts else "random"}

    def like(self, old: Point) -> Bench:
        """With the kind of prompts that an earlier point was measured with."""
        prompts = self.client.prompts if old["prompts"] == "own" else ()
        return replace(self, client=replace(self.client, range_ratio=old["range_ratio"], prompts=prompts))

    def tokens(self, shape: Shape) -> float:
        """That a point's measured requests generate."""
        return shape.concurrency * self.rounds * shape.output_len * (1 + self.client.range_ratio) / 2

    def measure(self, shape: Shape, end: float = math.inf) -> Point:
        began = time.monotonic()
        own, *beside = (counters.read(each) for each in (self.client.endpoint, *self.neighbours))
        try:
            return {**self._measure(shape, min(end, began + self.timeout)), **self._sharing(beside)}
        except (TimedOut, NoAnswer) as error:
            if time.monotonic() < end - 0.05:
                raise
            seen = {**self.labelled(shape), **self._sharing(beside), "unfinished_s": end - began}
            served = counters.change(own, counters.read(self.client.endpoint))["served_tokens"] or 0
            asked = self.tokens(shape) + shape.concurrency * self.warmup_rounds * WARM_UP_TOKENS
            raise OutOfTime({**seen, "output_tokens": asked, "other_tokens": max(0, served - asked)}) from error

    def _sharing(self, before: Sequence[counters.Counters]) -> Point:
        """A neighbour that shows no counters may have been busy."""
        served = [
            counters.change(old, counters.read(each))["served_tokens"] for each, old in zip(self.neighbours, before)
        ]
        return {"shared": True} if any(tokens is None or tokens > PROBE_TOKENS for tokens in served) else {}

    def _measure(self, shape: Shape, deadline: float) -> Point:
        began = time.monotonic()
        self._warm_up(shape, deadline)
        warmup_s = time.monotonic() - began
        before = counters.read(self.client.endpoint)
        with power.watched(self.gpu_indexes) as readings:
            result = self._load(shape, deadline, before)
            joules = power.joules(readings, time.monotonic(), result["duration"])
        counted = counters.change(before, counters.read(self.client.endpoint))
        if not self.client.workload.generates:  # the counter of generated tokens says nothing of other clients
            counted = {**counted, "served_tokens": result["total_output_tokens"]}
        return {**to_point(result, self.labelled(shape), counted, joules), "warmup_s": warmup_s}

    def _load(self, shape: Shape, deadline: float, before: counters.Counters) -> dict[str, Any]:
        """A client that fails before it has sent any load has shown nothing of the release."""
        runs = 0
        while True:
            runs += 1
            try:
                return self.client.run(shape, shape.concurrency * self.rounds, max(deadline - time.monotonic(), 0.001))
            except TimedOut:
                raise
            except Refusal as refusal:
                if not (runs < MOST_DRAWS if BAD_DRAW in refusal.cause else runs == 1 and self._is_idle_since(before)):
                    raise

    def _is_idle_since(self, before: counters.Counters) -> bool:
        served = counters.change(before, counters.read(self.client.endpoint))["served_tokens"]
        return served is not None and served <= PROBE_TOKENS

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
                if self.client.workload.generates:
                    endpoint.text("/v1/completions", deadline, {"model": endpoint.model, "temperature": 0, **request})
                else:
                    endpoint.call(self.client.workload.sign_of_life(endpoint.model), deadline)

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
