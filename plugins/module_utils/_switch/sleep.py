"""Puts a release to sleep in place of a stop, and wakes it in place of a start. Whatever goes wrong, it is stopped.

A sleeper's /health stays green, and a wake can hang or spoil the weights. So only a smoke test shows that one is awake.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .._base.checks import Check, check, failure_message
from .._base.errors import Refusal
from .._base.events import Phase
from .._service import gateway, standby, unit
from .._service.liveness import PATIENCE
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, label, units
from .gates import Gates
from .moves import Moves

SLEEP, WAKE = "/sleep?level=1", "/wake_up"


class Sleep:
    def __init__(self, moves: Moves, gates: Gates) -> None:
        self.moves, self.host, self.emit, self.gates = moves, moves.host, moves.emit, gates
        self.checks: list[Check] = []  # for the start gate

    def holds(self, deployment: Deployment) -> bool:
        return set(units(deployment)) <= set(unit.asleep(self.host))

    def make_way(self, candidate: Deployment, current: Deployment | None) -> None:
        """A service keeps one sleeper, and none stays on a card that another service needs."""
        store, asleep = ServiceStore(self.host), set(unit.asleep(self.host))
        going = set() if units(candidate) == units(current) else asleep.intersection(unit.others(self.host, candidate))
        for each in store.all() if asleep else []:
            theirs = standby.sleeper(each.host, each.load()) if each.service != store.service else None
            going.update(units(theirs) if theirs and theirs.gpus & candidate.gpus else [])
        if going:
            self.emit(Phase.PREPARE, f"stopping {', '.join(sorted(going))}, which sleeps")
            unit.stop(self.host, sorted(going))

    def instead_of_stop(self, old: Deployment, new: Deployment, *, is_recorded: bool = False) -> bool:
        """Whether it sleeps. It has no clients any more, but while it `is_recorded`, the gateway's file names it."""
        if not new.release.can_sleep or old.id == new.id or not unit.is_up(self.host, old):
            return False
        try:
            if why := standby.obstacle(self.host, old, new):
                raise Refusal(why)
            if is_recorded:  # a request to a sleeper hangs, so no reload may bring its route back
                gateway.persist(self.host, None)
            self.emit(Phase.STOP, f"putting {label(old)} to sleep")
            self.host.servers.try_out(old.urls[0], old.release.sign_of_life, PATIENCE)  # one that hangs would for long
            unit.mark_asleep(self.host, units(old), True)
            self._order(old, SLEEP)
            if why := standby.lack_on_cards(self.host, old, new, is_asleep=True):
                raise Refusal(why)
        except (Refusal, OSError) as error:
            self._warn(f"{label(old)} does not sleep, since {str(error).rstrip('.')}.")
            return False
        return True

    def wake(self, deployment: Deployment) -> list[Check]:
        """The smoke test that it has passed. Without one, it has been stopped."""
        self.emit(Phase.START, f"waking {label(deployment)}")
        try:
            self._order(deployment, WAKE)
            for url in deployment.urls:
                self.host.servers.try_out(url, deployment.release.sign_of_life, PATIENCE)
            if message := failure_message(checks := self.gates.brief(deployment)):
                raise Refusal(message)
        except Refusal as refusal:
            self._warn(f"{label(deployment)} did not wake sound, so it starts again. {refusal.cause}")
            unit.stop(self.host, units(deployment))
            return []
        unit.mark_asleep(self.host, units(deployment), False)
        return checks

    def rehearse(self, candidate: Deployment, smoke: Mapping[str, Any]) -> bool:
        """An engine's first sleep is slow, so it is taken before there are clients. False if it has been stopped."""
        if not candidate.release.can_sleep:
            return True
        if why := standby.lack_of_ram(self.host, candidate):
            self._warn(f"{label(candidate)} has not tried a sleep, since {why}.")
            return True
        began = self.host.clock.monotonic()
        before = self.gates.smoke(candidate.urls, {**smoke, "brief": True})
        if failure_message(before["checks"]):  # its gates will say so, and no wake is to blame
            return True
        self.emit(Phase.START, "taking its first sleep")
        try:
            self._order(candidate, SLEEP)
        except Refusal as refusal:
            self._warn(f"{label(candidate)} could not sleep, so it starts again. {refusal.cause}")
            return False
        if not self.wake(replace(candidate, reference=before["reference"])):
            return False
        detail = f"Its first sleep and wake added {self.host.clock.monotonic() - began:.1f} s to its start."
        self.checks.append(check("first_sleep", "pass", detail))
        return True

    def _order(self, deployment: Deployment, path: str) -> None:
        order = partial(self.host.servers.order, path=path, timeout=self.moves.timeouts.stall)
        self.host.clock.together(partial(order, url) for url in deployment.urls)

    def _warn(self, detail: str) -> None:
        self.emit(Phase.STOP, detail)
        self.checks.append(check("standby", "warn", detail))
