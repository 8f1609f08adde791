"""The moves that a switch is made of. None of them decides anything."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .._base.errors import Refusal
from .._base.events import Emit, Phase
from .._host.gpus import occupants
from .._service import gateway, unit
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, Replica, label, units
from .jobs import Timeouts


@dataclass(frozen=True)
class Moves:
    host: Host
    timeouts: Timeouts
    emit: Emit

    def take_out_of_service(self, current: Deployment | None) -> None:
        gateway.withdraw(self.host)
        gateway.close(self.host)
        self._drain(gateway.targets(current).values())

    def stop(self, deployment: Deployment) -> None:
        self.emit(Phase.STOP, f"stopping {label(deployment)}")
        unit.stop(self.host, units(deployment))

    def make_permanent(self, deployment: Deployment) -> None:
        """Comes before the routes change, so that no reload, restart or boot can take them back."""
        gateway.start_at_boot(self.host)
        unit.start_at_boot(self.host, units(deployment))
        gateway.persist(self.host, deployment)  # last, since a boot takes it as the sign that a commit was completed

    def put_in_service(self, deployment: Deployment, replaced: Deployment | None = None) -> None:
        """Returns once the other releases have no requests left."""
        gateway.route_to(self.host, deployment)
        self.emit(Phase.SERVE, f"{label(deployment)} is serving")
        leaving = unit.strays(self.host, deployment, replaced)
        self._drain([at for name, at in unit.running(self.host, replaced).items() if name in leaving])

    def clear_away(self, deployment: Deployment, replaced: Deployment | None = None) -> None:
        leaving = unit.strays(self.host, deployment, replaced)
        for name, at in unit.running(self.host, replaced).items():
            if name in leaving and not self.host.network.is_listening(*at):  # it was paused, and must not go on
                self.host.systemd.signal(name, "SIGKILL")
        unit.remove(self.host, leaving)
        if not leaving:  # without the removal's reload, `systemctl status` would go on calling the units disabled
            self.host.systemd.systemctl("daemon-reload")

    def become_worker(self, deployment: Deployment, replaced: Deployment | None) -> None:
        """A worker has no gateway, and its unit starts only when its head's does."""
        unit.start_at_boot(self.host, [])
        gateway.shut_down(self.host)
        gateway.persist(self.host, deployment)
        unit.remove(self.host, unit.others(self.host, deployment, replaced))
        self.emit(Phase.SERVE, f"{label(deployment)} is committed")

    def wait_for_gpus(self, replicas: Sequence[Replica], current: Deployment | None) -> None:
        """The driver takes a while to free a dead process's memory."""
        needed = {index for replica in replicas for index in replica.gpus}
        staying = [name for name in units(current) if self.host.systemd.is_active(name)]
        staying += unit.asleep(self.host)
        staying += [name for each in ServiceStore(self.host).neighbours() for name in units(each)]

        def holders() -> list[str]:
            return [
                who for gpu in self.host.cards.survey() if gpu["index"] in needed for who in occupants(gpu, staying)
            ]

        if needed and not self.host.clock.wait(lambda: not holders(), self.timeouts.gpu_release, every=0.25):
            raise Refusal(f"After {self.timeouts.gpu_release:g} s, {'; '.join(holders())}.", "Stop that yourself.")

    def _drain(self, ends: Collection[tuple[str, int]]) -> None:
        """The gateway opens one connection a request, so connections are requests in flight."""
        network = self.host.network
        if count := network.connections_to(ends):
            self.emit(Phase.STOP, f"letting {count} requests finish, for up to {self.timeouts.drain:g} s")
            if not self.host.clock.wait(lambda: not network.connections_to(ends), self.timeouts.drain, every=0.05):
                self.emit(Phase.STOP, f"cutting off {network.connections_to(ends)} requests")
