"""Restarts an engine that hangs behind a green /health. A busy one, whose counters move, is left alone."""

from __future__ import annotations

import syslog
from collections.abc import Mapping
from functools import partial

from .._host import paths
from .._service import history, liveness
from .._service.store import ServiceStore
from .._spec.deployment import units
from .._switch import jobs


def patrol(store: ServiceStore, hang_timeout: float) -> None:
    host = store.host
    before: dict[str, liveness.Watch] = host.disk.read_json(paths.WATCHDOG) or {}
    rounds = host.clock.together(partial(_patrol, each, hang_timeout, before) for each in store.all())
    host.disk.write_json(paths.WATCHDOG, {unit: watch for each in rounds for unit, watch in each.items()})


def _patrol(
    store: ServiceStore, hang_timeout: float, before: Mapping[str, liveness.Watch]
) -> dict[str, liveness.Watch]:
    host, current = store.host, store.current()
    if not current or jobs.is_about(host):
        return {}
    after: dict[str, liveness.Watch] = {}
    for unit, url in zip(units(current), current.urls):
        if not host.systemd.is_active(unit):
            continue
        patience, invocation = min(liveness.PATIENCE, hang_timeout), host.systemd.invocation(unit)
        watch = liveness.watch(host, url, current.release.sign_of_life, invocation, before.get(unit), patience)
        if watch and host.clock.monotonic() < watch["alive_at"] + hang_timeout:
            after[unit] = watch
        elif watch and not jobs.is_about(host):
            why = f"{unit} has done nothing for {hang_timeout:g} s"
            host.systemd.log(f"{why}. Restarting it.", syslog.LOG_ERR)
            host.systemd.systemctl("try-restart", "--no-block", unit)
            told = {"who": "the watchdog", "command": "restart", "reason": why, "outcome": "restarted"}
            history.note(host, store.service, watch["invocation"], **told)
    return after
