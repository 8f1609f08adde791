"""A whole switch: start and gate a candidate out of clients' reach, and then commit it or restore the recorded release.

The revert timer uses the same restore as the controller.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .._base import values
from .._base.checks import Check, check, failure_message
from .._base.errors import Refusal
from .._base.events import Emit, Phase
from .._gates.diagnose.reader import auto_fix_for
from .._service import builds, drain, evidence, gateway, liveness, reconcile, unit, unit_text
from .._service.host import Host
from .._service.sharing import Neighbour
from .._service.store import ServiceStore
from .._spec.deployment import Deployment, Predecessor, id_of, label, units
from .._spec.observed import Health
from . import gating, jobs, readiness, takeover
from .gates import Gates
from .moves import Moves
from .nodes import SingleNode
from .prestart import Prestart
from .sleep import Sleep

Result = dict[str, Any]
NodesOf = Callable[[Host, Deployment], SingleNode]

# How long a candidate's worker may stay silent. A restore waits longer, for one that is rebooting.
WORKER_PATIENCE = 30


class Steps:
    def __init__(self, store: ServiceStore, job: jobs.Job, emit: Emit, nodes_of: NodesOf, gates: Gates) -> None:
        self.store, self.host, self.systemd = store, store.host, store.host.systemd
        self.job, self.emit, self.nodes_of, self.gates = job, emit, nodes_of, gates
        self.moves = Moves(self.host, job.timeouts, emit)
        self.sleep = Sleep(self.moves, gates)
        self.current = store.current()
        self._reserve: Prestart | None = None  # of the release that was stopped

    def start(self) -> Result:
        try:
            return self._start_and_gate(self._pending())
        finally:
            if self._reserve:
                self._reserve.finish()

    def commit(self) -> Result:
        pending = self._pending()
        candidate = pending.candidate
        if not unit.is_up(self.host, candidate) or self._invocations(candidate) != pending.invocations:
            raise Refusal("The candidate died or restarted during its gates.", "See its journal.")
        # It may have opened a port under load.
        if message := failure_message([self.nodes_of(self.host, candidate).check_listeners()]):
            raise Refusal(message)
        # Left on, a rollback to it would compare with nothing.
        release = replace(candidate.release, smoke={**candidate.release.smoke, "new_reference": False})
        candidate = replace(candidate, release=release, since=self.host.clock.stamp())
        if not self.current:
            drain.inherit(self.store)
        self.store.commit(candidate)  # from here on, the switch has happened
        takeover.retire(self.host, candidate.took_over)
        self.moves.make_permanent(candidate)
        self.moves.put_in_service(candidate, self.current)
        if (old := self.current) and not (pending.in_place or self.sleep.instead_of_stop(old, candidate)):
            unit.stop(self.host, units(old))
        self.moves.clear_away(candidate, self.current)
        return {"id": candidate.id, "serving": label(candidate)}

    def restore(self) -> Result:
        pending = jobs.switch(self.host)
        candidate = pending.candidate if pending else None
        note = {"candidate": label(candidate) if candidate else None, "reason": self.job.reason}
        self.current = reconcile.to_restore(self.store, candidate)
        predecessors = candidate.took_over if candidate and units(candidate) != units(self.current) else ()
        running = [each.unit for each in predecessors if each.was_running]
        serving = ", ".join([label(self.current), *running] if self.current or not running else running)
        self.emit(Phase.RESTORE, f"restoring {serving}")
        try:
            checks = self._restore(candidate)
            if candidate and predecessors:
                checks += self._give_back(predecessors, candidate)
        except Refusal as refusal:
            note["failure"] = str(refusal)
            raise
        finally:
            if "failure" in note or self.job.reason != jobs.SWEEP_ENDED:
                with contextlib.suppress(OSError):  # a full disk may be the reason for all this
                    self.store.note_rollback(note)
        return {"id": id_of(self.current), "serving": serving, "checks": checks}

    def _start_and_gate(self, pending: jobs.Switch) -> Result:
        candidate = pending.candidate
        self.gates.prepare(candidate.release)
        neighbour = Neighbour(self.host, candidate, self.current, in_place=pending.in_place)
        if pending.is_restart or not self._runs_already(candidate):
            candidate = self._start_afresh(pending, neighbour)
        checks = [_start_check(candidate), *neighbour.checks(), *self.sleep.checks]
        checks.append(self.nodes_of(self.host, candidate).check_listeners())
        jobs.save_switch(self.host, replace(pending, candidate=candidate, invocations=self._invocations(candidate)))
        where = {"urls": candidate.urls, "gpus": [each.gpus for each in candidate.replicas]}
        how = {"start_seconds": candidate.start_seconds, "fixes": candidate.auto_fixes}
        result = {"id": candidate.id, "checks": checks, **where, **how}
        if pending.orders and not failure_message(checks):
            verdict = gating.run(self.gates, candidate, pending.orders, neighbour.urls, self.emit)
            result["verdict"] = values.to_json(verdict)
        return result

    def _runs_already(self, candidate: Deployment) -> bool:
        """A committed release that answers, is busy or finishes loading is gated as it runs. One that hangs is not."""
        if units(candidate) != units(self.current) or not unit.is_up(self.host, candidate):
            return False
        if Health.HUNG in liveness.health(self.host, candidate, self.job.timeouts.stall).values():
            self.emit(Phase.STOP, f"{label(candidate)} hangs")
            return False
        try:
            self._bring_up(candidate)
        except Refusal as failure:
            self.emit(Phase.STOP, failure.cause)
            return False
        return True

    def _start_afresh(self, pending: jobs.Switch, neighbour: Neighbour) -> Deployment:
        candidate, prestart = pending.candidate, Prestart(self.host, pending.candidate, self.emit)
        is_committed = units(candidate) == units(self.current)
        is_asleep = self.sleep.holds(candidate) and unit.is_up(self.host, candidate) and not is_committed
        self.sleep.make_way(candidate, self.current)
        if not is_asleep:
            self.host.supplies.warm_page_cache(candidate.release, self.emit)
        if not (is_committed or is_asleep):
            unit.stop(self.host, units(candidate))  # someone may have started a staged unit by hand
        unit.write(self.host, candidate)
        stopped = None
        if pending.in_place:
            prestart.take(self.current, 0 if is_asleep else self.job.timeouts.prestart)
            stopped = self._make_room(pending)
        elif self.current:
            self.emit(Phase.PREPARE, f"{label(self.current)} keeps serving: the GPUs have room for both")
        self.moves.wait_for_gpus(candidate.replicas, self.current)
        if is_asleep:
            began = self.host.clock.monotonic()
            if self.sleep.wake(candidate):
                self.sleep.checks.append(check("woken", "pass", f"It woke in {self._since(began)} s."))
                return candidate
            self.moves.wait_for_gpus(candidate.replicas, self.current)
        prestart.resume()
        if stopped:
            self._reserve = Prestart(self.host, stopped, self.emit)
            self._reserve.begin_in_reserve(self.job.timeouts.prestart)
        candidate = self._started(candidate, neighbour, prestart.seconds)
        if self._reserve:
            self._reserve.pause_soon()
        if pending.orders and not self.sleep.rehearse(candidate, pending.orders.smoke):
            self._start_again(candidate)
        return candidate

    def _make_room(self, pending: jobs.Switch) -> Deployment | None:
        """The outage begins. Returns the release that a rollback would have to start again."""
        current, candidate, stopped = self.current, pending.candidate, None
        self.moves.take_out_of_service(current)
        if current and (pending.is_trial or not self.sleep.instead_of_stop(current, candidate, is_recorded=True)):
            is_way_back = not pending.is_trial and units(current) != units(candidate) and unit.is_up(self.host, current)
            self.moves.stop(current)
            stopped = current if is_way_back else None
        self.systemd.stop(unit.strays(self.host, candidate))
        takeover.stop(self.host, candidate.took_over, self.emit)
        if candidate.took_over or not current:
            gateway.route_to(self.host, None)  # it starts here if they held its port
        return stopped

    def _started(self, candidate: Deployment, neighbour: Neighbour, head_start: float) -> Deployment:
        began = self.host.clock.monotonic() - head_start
        try:
            self._bring_up(candidate, usual=self._usual_seconds(candidate) - head_start)
        except readiness.StartFailed as failure:
            if units(candidate) == units(self.current):  # the gateway knows its port, so it must stay as it passed
                raise
            candidate = self._auto_fixed(candidate, failure)
            self._start_again(candidate)
        if neighbour.has_grown():
            self.emit(
                Phase.START, f"{label(self.current)} took {neighbour.growth} MiB meanwhile, so the start is repeated"
            )
            began = self.host.clock.monotonic()
            self._start_again(candidate)
            neighbour.has_grown()
        return replace(candidate, start_seconds=self._since(began))

    def _since(self, began: float) -> float:
        return round(self.host.clock.monotonic() - began, 1)

    def _usual_seconds(self, candidate: Deployment) -> float:
        """Those of this host's last start of the same model."""
        same = (each for each in self.store.load().served if each.release.model.repo == candidate.release.model.repo)
        return next((each.start_seconds for each in same if each.start_seconds), 0)

    def _auto_fixed(self, candidate: Deployment, failure: readiness.StartFailed) -> Deployment:
        """The candidate with a safe remedy applied. Raises the failure if there is none to apply."""
        fix = auto_fix_for(failure.diagnosis["kind"], failure.diagnosis["evidence"])
        if not fix or any(option in candidate.release.serve or option in candidate.auto_fixes for option in fix):
            raise failure
        self.emit(Phase.START, f"{failure.diagnosis['kind']}: trying once more with {_spelled(fix)}")
        return unit_text.rendered_again(self.host, replace(candidate, auto_fixes={**candidate.auto_fixes, **fix}))

    def _start_again(self, candidate: Deployment) -> None:
        self.systemd.stop(units(candidate))
        self.moves.wait_for_gpus(candidate.replicas, self.current)
        self._bring_up(candidate)

    def _bring_up(self, deployment: Deployment, as_they_are: Collection[str] = (), usual: float = 0) -> None:
        self.emit(Phase.START, f"starting {label(deployment)}")
        unit.write(self.host, deployment, but=as_they_are)
        unit.mark_asleep(self.host, units(deployment), False)
        self.systemd.systemctl("start", *units(deployment))
        nodes, stall = self.nodes_of(self.host, deployment), self.job.timeouts.stall
        patience = stall if self.job.name == "restore" else min(stall, WORKER_PATIENCE)
        try:
            readiness.wait(
                self.host, deployment, self.emit, self.job.timeouts, partial(nodes.require_alive, patience), usual
            )
        except readiness.StartFailed as failure:
            raise nodes.explain(failure) from None

    def _restore(self, candidate: Deployment | None) -> list[Check]:
        host, current = self.host, self.current
        if current and current.release.is_worker:
            self.moves.become_worker(current, current)
            return []
        if current:
            if not gateway.is_persisted(host, current):  # the commit was cut short
                takeover.retire(host, current.took_over)
            with contextlib.suppress(OSError):  # a full disk may be the reason for all this
                unit.write(host, current, but=[name for name in units(current) if unit.text_of(host, name)])
                self.moves.make_permanent(current)
        routes = {}
        with contextlib.suppress(Refusal):  # the candidate must stop, whatever has become of the gateway
            routes = {
                each.name: each.route for each in gateway.own(host, gateway.in_memory_if_running(host)) if each.is_open
            }
        seen = evidence.observe(host, current)
        in_use = [name for name, at in seen.running.items() if at in routes.values() and at in seen.listening]
        was_serving = bool(routes) and gateway.targets(current).items() <= routes.items()
        # After a commit that failed halfway, the release before it keeps its clients until this one takes them over.
        relieved = in_use if seen.answers(current) else []
        if not (was_serving or relieved):
            with contextlib.suppress(Refusal):
                gateway.close(host)
        unit.stop(host, sorted({*unit.strays(host, current), *units(candidate)} - {*relieved, *units(current)}))
        if not current:
            unit.remove(host, unit.others(host, current))
            return []
        try:
            if not (checks := self._woken(current)):
                self._revive(current, in_use)
                self.emit(Phase.RESTORE, "smoke-testing it")
                if message := failure_message(checks := self.gates.brief(current)):
                    raise Refusal(f"{label(current)} fails its smoke test. {message}")
        except Refusal:
            if not was_serving:
                self.systemd.stop(units(current))
            raise
        self.moves.put_in_service(current)
        self.moves.clear_away(current)
        return [*checks, *self.sleep.checks]

    def _woken(self, current: Deployment) -> list[Check]:
        """Its smoke test, if it slept and is now sound."""
        if set(units(current)).isdisjoint(unit.asleep(self.host)):
            return []
        with contextlib.suppress(Refusal):
            self.moves.wait_for_gpus(current.replicas, current)
        return self.sleep.wake(current)

    def _revive(self, current: Deployment, in_use: Collection[str]) -> None:
        """A replica that clients are using is not restarted, even if its unit was edited."""
        down = [
            each
            for each in current.replicas
            if not (each.unit in in_use or (self.systemd.is_active(each.unit) and unit.is_intact(self.host, each)))
        ]
        if down:
            builds.require_unchanged(self.host, current)
        self.systemd.stop(each.unit for each in down)
        address = current.release.address
        waiting = [each for each in current.replicas if not self.host.network.is_listening(address, each.port)]
        with contextlib.suppress(Refusal):  # there is nothing to lose by trying anyway
            self.moves.wait_for_gpus(waiting, current)
        in_reserve = [each.unit for each in waiting if each not in down]
        for name in in_reserve:
            self.systemd.signal(name, "SIGCONT")
        # Rewriting the unit of such a process would only hide that it is not what passed.
        edited = [each.unit for each in current.replicas if unit.runs_an_edit(self.host, each)]
        try:
            self._bring_up(current, edited)
        except readiness.StartFailed:
            if not in_reserve:
                raise
            self.systemd.stop(in_reserve)  # its pause may have been too long for it
            self._bring_up(current, edited)

    def _give_back(self, predecessors: Sequence[Predecessor], candidate: Deployment) -> list[Check]:
        if not (self.current or self.store.neighbours()):
            gateway.shut_down(self.host)
            if not any(self.systemd.is_active(each.unit) for each in predecessors):
                with contextlib.suppress(Refusal):
                    self.moves.wait_for_gpus(candidate.replicas, None)
        return takeover.give_back(self.host, predecessors, self.emit, self.job.timeouts.start)

    def _pending(self) -> jobs.Switch:
        if not (pending := jobs.switch(self.host)):
            raise Refusal("No switch is under way on this host.")
        return pending

    def _invocations(self, deployment: Deployment) -> list[str]:
        return [self.systemd.invocation(name) for name in units(deployment)]


def _spelled(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in options.items())


def _start_check(candidate: Deployment) -> Check:
    did = "Generated a token" if candidate.release.workload.generates else "Answered"
    detail = f"{did} after {candidate.start_seconds} s"
    if candidate.auto_fixes:
        detail = f"{detail}, but only with {_spelled(candidate.auto_fixes)}."
        return check("ready", "warn", detail, "Put that in the profile.")
    return check("ready", "pass", f"{detail}.")
