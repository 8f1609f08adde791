"""Restarts an engine that hangs behind a green /health. A busy one, whose counters move, is left alone."""

from __future__ import annotations

import contextlib
import syslog
import time
from typing import TypedDict

from .. import _files
from .._endpoint import Endpoint
from .._errors import Refusal
from .._host import paths, systemd
from . import jobs, record

with contextlib.suppress(ImportError):  # the agent runs in the tools environment, which has it
    from prometheus_client.parser import text_string_to_metric_families

# The KV cache's usage is here because during a long prefill nothing else moves.
SIGNS_OF_WORK = (
    "vllm:generation_tokens_total",
    "vllm:prompt_tokens_total",
    "vllm:iteration_tokens_total_count",
    "vllm:kv_cache_usage_perc",
)
PATIENCE = 20


class Watch(TypedDict):
    invocation: str
    work: list[float] | None
    alive_at: float


def patrol(hang_timeout: float) -> None:
    current = record.load()["current"]
    if not current or jobs.switch() or jobs.running("restore"):
        return
    before: dict[str, Watch] = _files.read_json(paths.WATCHDOG) or {}
    after: dict[str, Watch] = {}
    for unit, url in zip(record.units(current), record.urls(current)):
        if not systemd.is_active(unit):
            continue
        watch = observe(Endpoint(url), systemd.invocation(unit), before.get(unit), min(PATIENCE, hang_timeout))
        if watch and time.monotonic() < watch["alive_at"] + hang_timeout:
            after[unit] = watch
        elif watch and not jobs.switch():
            systemd.log(f"{unit} has done nothing for {hang_timeout:g} s. Restarting it.", syslog.LOG_ERR)
            systemd.systemctl("try-restart", "--no-block", unit)
    _files.write_json(paths.WATCHDOG, after)


def observe(endpoint: Endpoint, invocation: str, before: Watch | None, patience: float) -> Watch | None:
    """When the engine last showed life. None while this run of it has not yet opened its port."""
    work = _work(endpoint, patience)
    if not before or before["invocation"] != invocation:
        return None if work is None else Watch(invocation=invocation, work=work, alive_at=time.monotonic())
    if work is None or work == before["work"]:
        try:
            endpoint.generate(time.monotonic() + patience)
        except Refusal:
            return before
        work = _work(endpoint, patience)
    return Watch(invocation=invocation, work=work, alive_at=time.monotonic())


def _work(endpoint: Endpoint, patience: float) -> list[float] | None:
    with contextlib.suppress(Refusal, ValueError):
        families = text_string_to_metric_families(endpoint.text("/metrics", time.monotonic() + patience))
        return [sample.value for family in families for sample in family.samples if sample.name in SIGNS_OF_WORK]
    return None
