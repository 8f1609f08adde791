"""All that one service's switch can see and do. It is passed in, so that a test can give it a simulated one."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from .._host import paths
from .._host.clock import Clock
from .._host.disk import Disk
from .._host.gpus import Cards
from .._host.haproxy import Haproxy
from .._host.lease import Lease
from .._host.network import Network
from .._host.processes import Processes
from .._host.servers import Servers
from .._host.status_protocol import Nodes
from .._host.systemd import Systemd, boot_link
from .._spec.release import DEFAULT_SERVICE
from .supplies import Supplies


@dataclass(frozen=True)
class Host:
    systemd: Systemd = field(default_factory=Systemd)
    haproxy: Haproxy = field(default_factory=Haproxy)
    cards: Cards = field(default_factory=Cards)
    disk: Disk = field(default_factory=Disk)
    clock: Clock = field(default_factory=Clock)
    network: Network = field(default_factory=Network)
    processes: Processes = field(default_factory=Processes)
    servers: Servers = field(default_factory=Servers)
    nodes: Nodes = field(default_factory=Nodes)
    supplies: Supplies = field(default_factory=Supplies)
    service: str = DEFAULT_SERVICE  # the units, routes and marks of any other are out of its sight

    def of(self, service: str) -> Host:
        return replace(self, service=service)

    @property
    def drain_mark(self) -> Path:
        return (
            paths.DRAINED
            if self.service == DEFAULT_SERVICE
            else paths.DRAINED.with_name(f"drained-{self.service}.json")
        )

    @property
    def is_drained(self) -> bool:
        return self.disk.exists(self.drain_mark)

    @property
    def lease(self) -> Lease:
        return Lease(self.disk, self.clock)

    def mutex(self) -> contextlib.AbstractContextManager[None]:
        """Held for a moment by whoever takes the lease, launches a job or mends the host."""
        return self.disk.locked(paths.MUTEX)

    def starts_at_boot(self, unit: str) -> bool:
        return self.disk.is_link(boot_link(unit))
