"""Tells a replica that answers from one that is busy, still loading, or hung."""

from __future__ import annotations

import re
from functools import partial
from typing import TypedDict

from .._base.errors import Refusal
from .._host import paths
from .._host.servers import Silent
from .._spec.deployment import Deployment, Replica, units
from .._spec.observed import Health
from .._spec.workload import Call
from .host import Host

# Lines that a hung start keeps printing.
NOISE = re.compile(r"HTTP/1\.1|No available shared memory broadcast block|Waiting for \d+ local")
GROWTH_THAT_COUNTS = 64 << 20
PATIENCE = 20  # for a token or a moving counter, from a replica that has opened its port
GLANCE = 2


class Watch(TypedDict):
    invocation: str
    work: list[str] | None
    alive_at: float


def health(host: Host, deployment: Deployment, stall_timeout: float) -> dict[str, Health]:
    """By unit. A group's worker has no port to ask, so it counts as answering while it runs."""

    def of(replica: Replica) -> Health:
        if not host.systemd.is_active(replica.unit):
            return Health.DOWN
        if host.disk.exists(paths.ASLEEP / replica.unit):  # a request would wait for it
            return Health.HUNG
        if deployment.release.is_worker:
            return Health.ANSWERS
        if host.network.is_listening(deployment.release.address, replica.port):
            return _of_server(
                host, f"http://{deployment.release.address}:{replica.port}", deployment.release.sign_of_life
            )
        return Health.LOADING if _is_loading(host, replica.unit, stall_timeout) else Health.HUNG

    return dict(zip(units(deployment), host.clock.together(partial(of, each) for each in deployment.replicas)))


def _of_server(host: Host, url: str, call: Call) -> Health:
    token = host.clock.beside(lambda: host.servers.try_out(url, call, PATIENCE))
    before = None
    while not host.clock.wait(token.done, GLANCE, every=0.005):
        work = host.servers.work(url, GLANCE)
        if before and work and work != before:
            return Health.BUSY
        before = before or work
    if not (error := token.exception()):
        return Health.ANSWERS
    if not isinstance(error, Refusal):
        raise error
    # A server whose queue is full refuses at once.
    before = before or host.servers.work(url, GLANCE)
    host.clock.sleep(0 if isinstance(error, Silent) else GLANCE)
    return Health.BUSY if before and host.servers.work(url, GLANCE) not in (None, before) else Health.HUNG


def _is_loading(host: Host, unit: str, stall_timeout: float) -> bool:
    """By the signs that a start is held to: a new log line, a new process, or more bytes taken in."""
    if host.clock.monotonic() < host.systemd.started_at(unit) + stall_timeout:
        return True
    if any(
        not NOISE.search(line) for line in host.systemd.journal(host.systemd.invocation(unit), within=stall_timeout)
    ):
        return True
    before = {pid: host.processes.bytes_taken_in(pid) for pid in host.systemd.pids(unit)}
    host.clock.sleep(GLANCE)
    after = {pid: host.processes.bytes_taken_in(pid) for pid in host.systemd.pids(unit)}
    return after.keys() != before.keys() or sum(after.values()) > sum(before.values()) + (1 << 20)


def watch(host: Host, url: str, call: Call, invocation: str, before: Watch | None, patience: float) -> Watch | None:
    """When the engine last showed life. None while this run of it has not yet opened its port."""
    work = host.servers.work(url, patience)
    if not before or before["invocation"] != invocation:
        return None if work is None else Watch(invocation=invocation, work=work, alive_at=host.clock.monotonic())
    if work is None or work == before["work"]:
        try:
            host.servers.try_out(url, call, patience)
        except Refusal:
            return before
        work = host.servers.work(url, patience)
    return Watch(invocation=invocation, work=work, alive_at=host.clock.monotonic())
