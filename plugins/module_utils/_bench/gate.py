"""Turns the load client's results into points, and judges them."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._checks import Check, check
from .._errors import Refusal
from .client import Load

Point = dict[str, Any]

# The option that sets a limit, and the field of a point that it limits.
LIMITS = {"min_tok_s_user": "tok_s_user", "min_tok_s_gpu": "tok_s_gpu", "max_ttft_ms": "median_ttft_ms"}
LATENCIES = [f"{statistic}_{what}_ms" for what in ("ttft", "tpot", "e2el") for statistic in ("median", "p90", "p99")]


def run(
    load: Load, concurrency: Sequence[int], labels: Mapping[str, Any], limits: Mapping[str, float]
) -> tuple[list[Check], list[Point]]:
    """`labels` describe the server: gpus, tp, ep and speculative."""
    points: list[Point] = []
    try:
        context = load.endpoint.context_length(time.monotonic() + min(load.timeout, 30))
        if context and load.input_len + load.output_len > context:
            cause = f"{load.input_len} tokens in and {load.output_len} out exceed the server's context of {context}."
            raise Refusal(cause, "Lower input_len or output_len.")
        for users in concurrency:
            shape = {"input_len": load.input_len, "output_len": load.output_len, "concurrency": users}
            points.append(to_point(load.measure(users), {**shape, **labels}))
    except Refusal as refusal:
        return [check("requests", "fail", refusal.cause, refusal.remedy)], points
    return judge(points, limits), points


def to_point(result: Mapping[str, Any], labels: Mapping[str, Any]) -> Point:
    tpot = result.get("median_tpot_ms")
    return {
        **labels,
        "requests": result["num_prompts"],
        "failed": result["num_prompts"] - result["completed"],
        "duration_s": result["duration"],
        "tok_s_user": 1000 / tpot if tpot else None,
        "tok_s": result["output_throughput"],
        "tok_s_gpu": result["output_throughput"] / labels["gpus"],
        "acceptance_length": result.get("spec_decode_acceptance_length"),
        **{name: result.get(name) for name in LATENCIES},
    }


def judge(points: Sequence[Point], limits: Mapping[str, float]) -> list[Check]:
    sent, failed = (sum(point[name] for point in points) for name in ("requests", "failed"))
    if failed:  # the figures leave failed requests out, so they prove nothing
        return [check("requests", "fail", f"{failed} of {sent} requests failed.", "See the server's journal.")]
    speeds = ", ".join(f"{point['tok_s_user'] or 0:.1f} tok/s/user at {point['concurrency']}" for point in points)
    passed = check("requests", "pass", f"All {sent} completed: {speeds}.")
    return [passed, *(_limit(option, limit, points) for option, limit in limits.items())]


def _limit(option: str, limit: float, points: Sequence[Point]) -> Check:
    """Limits are held against the best point, so adding a heavier or lighter one does not trip them."""
    field = LIMITS[option]
    values = [point[field] for point in points if point[field] is not None]
    if not values:
        return check(option, "fail", f"The client reported no {field}.", "Set output_len to 2 or more.")
    is_floor = option.startswith("min_")
    best = max(values) if is_floor else min(values)
    detail = f"{field} is {best:.1f} at best, against a {'floor' if is_floor else 'ceiling'} of {limit:g}."
    if best >= limit if is_floor else best <= limit:
        return check(option, "pass", detail)
    return check(option, "fail", detail, "Try another engine or layout, or change the profile's limit.")
