"""Measures a host's replicas as one server: its users are dealt out among them, and all are loaded at once."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace

from ..endpoint import Endpoint
from . import power
from .measure import Bench, Point
from .result import LATENCIES
from .shapes import Shape

SUMMED = ("requests", "failed", "input_tokens", "output_tokens", "preemptions", "drafts", "other_tokens")


@dataclass(frozen=True)
class Replicas(Bench):
    others: Sequence[Endpoint] = ()  # besides the client's own

    def measure(self, shape: Shape, end: float = math.inf) -> Point:
        endpoints = [self.client.endpoint, *self.others][: shape.concurrency]
        plain = Bench(**{each.name: getattr(self, each.name) for each in fields(Bench)})

        def measure(number: int) -> Point:
            users = len(range(number, shape.concurrency, len(endpoints)))
            own = replace(plain, client=replace(self.client, endpoint=endpoints[number]), gpu_indexes=())
            return own.measure(shape._replace(concurrency=users), end)

        with power.watched(self.gpu_indexes) as readings, ThreadPoolExecutor(len(endpoints)) as pool:
            point = combined(list(pool.map(measure, range(len(endpoints)))), self.labelled(shape))
            joules = power.joules(readings, time.monotonic(), point["duration_s"])
        return {
            **point,
            "joules_per_token": joules / point["output_tokens"] if joules and point["output_tokens"] else None,
        }


def combined(parts: Sequence[Point], labels: Point) -> Point:
    """The clients keep no single latencies. So a middle is the replicas' mean by requests, and a tail their worst."""

    def mean(name: str, weight: str) -> float | None:
        known = [(each[name], each[weight]) for each in parts if each[name] is not None and each[weight]]
        return sum(value * count for value, count in known) / sum(count for _value, count in known) if known else None

    point = {**labels, **{name: _sum([each[name] for each in parts]) for name in SUMMED}}
    for name in LATENCIES:
        worst = max((each[name] for each in parts if each[name] is not None), default=None)
        point[name] = mean(name, "requests") if name.startswith(("mean", "median")) else worst
    # Each rate is over its own run, which has no idle time while another replica finishes.
    tok_s, total = (sum(each[name] for each in parts) for name in ("tok_s", "total_tok_s"))
    drafting = [each for each in parts if each["drafts"]]
    accepted = zip(*([share * each["drafts"] for share in each["acceptance_by_position"]] for each in drafting))
    return {
        **point,
        **{name: max(each[name] for each in parts) for name in ("duration_s", "warmup_s")},
        "tok_s_user": 1000 / point["median_tpot_ms"] if point["median_tpot_ms"] else None,
        "tok_s": tok_s,
        "tok_s_gpu": tok_s / labels["gpus"],
        "total_tok_s": total,
        "total_tok_s_gpu": total / labels["gpus"],
        **{name: mean(name, "drafts") for name in ("acceptance_length", "acceptance_rate")},
        "acceptance_by_position": [sum(counts) / sum(each["drafts"] for each in drafting) for counts in accepted],
    }


def _sum(values: Sequence[float | None]) -> float | None:
    return None if None in values else sum(filter(None, values))
