"""Lets the units that share a card start one after another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from . import paths
from .clock import Clock
from .disk import Disk
from .network import Network
from .systemd import Systemd

# A start that hangs must not keep its neighbours down for ever.
LONGEST_TURN = 3600


@dataclass(frozen=True)
class Turns:
    systemd: Systemd = field(default_factory=Systemd)
    network: Network = field(default_factory=Network)
    disk: Disk = field(default_factory=Disk)
    clock: Clock = field(default_factory=Clock)

    def wait_for(self, unit: str, address: str, port: int, cards: Sequence[str]) -> None:
        """A unit's turn ends when it has opened its port, or has stopped."""
        while True:
            with self.disk.locked(paths.TURNS.with_suffix(".lock")):
                turns = self.disk.read_json(paths.TURNS) or {}
                if not any(self._lasts(*turns[card]) for card in cards if card in turns):
                    own = [unit, self.systemd.invocation(unit), address, port, self.clock.monotonic()]
                    self.disk.write_json(paths.TURNS, {**turns, **dict.fromkeys(cards, own)})
                    return
            self.clock.sleep(1)

    def _lasts(self, unit: str, invocation: str, address: str, port: int, began: float) -> bool:
        state = self.systemd.show(unit, "ActiveState", "SubState", "InvocationID")
        is_alive = state["ActiveState"] in ("active", "activating") and state["SubState"] != "auto-restart"
        is_starting = is_alive and state["InvocationID"] == invocation and not self.network.is_listening(address, port)
        return is_starting and self.clock.monotonic() < began + LONGEST_TURN
