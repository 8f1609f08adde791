"""The three jobs of a switch: start a candidate out of clients' reach, commit it, or restore the recorded release."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from .. import _files
from .._checks import Check, check, failure_message
from .._diagnose.reader import cure_for
from .._endpoint import Endpoint
from .._errors import Refusal
from .._host import gpus, paths, processes, systemd
from .._smoke import suite
from .._smoke.plan import Plan
from . import (
    builds,
    confinement,
    evidence,
    gateway,
    group,
    jobs,
    placement,
    readiness,
    reconcile,
    record,
    smoke,
    takeover,
    unit,
)
from .crew import Crew
from .head_start import HeadStart
from .page_cache import warm_page_cache
from .record import Deployment, Replica
from .sharing import Neighbour

Result = dict[str, Any]

# How long a candidate's worker may stay silent. A restore waits longer, for one that is rebooting.
WORKER_PATIENCE = 30
LAST_WORDS_SECONDS = 2


class Steps:
    def __init__(self, job: jobs.Job, say: Callable[[str], None]) -> None:
        self.job = job
        self.timeouts = jobs.Timeouts(**job["timeouts"])
        self.say = say
        self.current = record.load()["current"]

    def start(self) -> Result:
        pending = _pending()
        candidate = pending["candidate"]
        # A controller without jmespath could not check the profile's own assertions.
        suite.require_valid(Plan.of(candidate["release"]["smoke"]))
        head_start = HeadStart(candidate, self.say)
        neighbour = Neighbour(candidate, self.current, in_place=pending["in_place"])
        is_committed = record.units(candidate) == record.units(self.current)
        if not (is_committed and _is_up(candidate)):
            warm_page_cache(candidate, self.say)
            if not is_committed:
                systemd.stop(record.units(candidate))  # someone may have started a staged unit by hand
            unit.write(candidate)
            if pending["in_place"]:
                head_start.take(self.current, self.timeouts.head_start)
                self._take_out_of_service()
                systemd.stop(unit.others(candidate))
                self._stop_predecessors(candidate)
            elif self.current:
                self.say(f"{record.label(self.current)} keeps serving: the GPUs have room for both")
            self._wait_for_gpus(candidate["replicas"])
        head_start.resume()
        began = time.monotonic() - head_start.seconds
        try:
            self._bring_up(candidate)
        except readiness.StartFailed as failure:
            if is_committed:  # the gateway knows its port, so it must not run there with other options
                raise
            candidate = self._cured(candidate, failure)
            self._bring_up(candidate)
        if neighbour.has_grown():
            self.say(f"{record.label(self.current)} took {neighbour.growth} MiB meanwhile, so the start is repeated")
            systemd.stop(record.units(candidate))
            self._wait_for_gpus(candidate["replicas"])
            began = time.monotonic()
            self._bring_up(candidate)
            neighbour.has_grown()
        candidate["start_seconds"] = round(time.monotonic() - began, 1)
        checks = [_start_check(candidate), *neighbour.checks(), _listeners_check(candidate)]
        _files.write_json(paths.SWITCH, {**pending, "candidate": candidate, "invocations": _invocations(candidate)})
        where = {"urls": record.urls(candidate), "gpus": candidate["replicas"][0]["gpus"]}
        return {"id": candidate["id"], "checks": checks, "start_seconds": candidate["start_seconds"], **where}

    def commit(self) -> Result:
        pending = _pending()
        candidate = pending["candidate"]
        if not _is_up(candidate) or _invocations(candidate) != pending["invocations"]:
            raise Refusal("The candidate died or restarted during its gates.", "See its journal.")
        if group.of(candidate) and (message := failure_message([_listeners_check(candidate)])):
            raise Refusal(message)
        candidate["since"] = record.now()
        candidate["release"]["smoke"]["new_reference"] = False  # or a rollback to it would compare with nothing
        record.commit(candidate)
        takeover.retire(candidate.get("took_over", []))
        _make_permanent(candidate)
        self._put_in_service(candidate, self.current)
        return {"id": candidate["id"], "serving": record.label(candidate)}

    def restore(self) -> Result:
        pending = jobs.switch()
        note = {"candidate": record.label(pending["candidate"]) if pending else None, "reason": self.job["reason"]}
        self.current = reconcile.to_restore(pending["candidate"] if pending else None)
        is_undone = pending and record.units(pending["candidate"]) != record.units(self.current)
        predecessors = pending["candidate"].get("took_over", []) if pending and is_undone else []
        running = [each["unit"] for each in predecessors if each["was_running"]]
        serving = ", ".join([record.label(self.current), *running] if self.current or not running else running)
        self.say(f"restoring {serving}")
        try:
            checks = self._restore()
            if pending and predecessors:
                checks += self._give_back(predecessors, pending["candidate"])
        except Refusal as refusal:
            note["failure"] = str(refusal)
            raise
        finally:
            with contextlib.suppress(OSError):  # a full disk may be the reason for all this
                record.note_rollback(note)
        return {"id": self.current["id"] if self.current else "", "serving": serving, "checks": checks}

    def start_as_worker(self, deployment: Deployment) -> None:
        """Whether it came up is for the head to find out."""
        builds.require_unchanged(deployment)
        if not group.is_worker(self.current):
            self._take_out_of_service()
        systemd.stop(unit.installed())
        self._wait_for_gpus(deployment["replicas"])
        self.say(f"starting {record.label(deployment)}")
        unit.write(deployment)
        systemd.systemctl("start", *record.units(deployment))

    def settle_as_worker(self, deployment: Deployment) -> None:
        unit.start_at_boot([])
        gateway.shut_down()
        gateway.persist(deployment)
        unit.remove(unit.others(deployment, self.current))
        self.say(f"{record.label(deployment)} is committed")

    def _stop_predecessors(self, candidate: Deployment) -> None:
        if names := takeover.names(candidate.get("took_over", [])):
            self.say(f"stopping {', '.join(names)}")
            systemd.stop(names)
        gateway.route_to(None)  # it starts here if they held its port

    def _give_back(self, predecessors: list[takeover.Predecessor], candidate: Deployment) -> list[Check]:
        if not self.current:
            gateway.shut_down()
            if not any(map(systemd.is_active, takeover.names(predecessors))):
                with contextlib.suppress(Refusal):
                    self._wait_for_gpus(candidate["replicas"])
        return takeover.give_back(predecessors, self.say, self.timeouts.start)

    def _restore(self) -> list[Check]:
        current = self.current
        if current and group.is_worker(current):
            self.settle_as_worker(current)
            return []
        if current:
            if not gateway.is_persisted(current):  # the commit was cut short
                takeover.retire(current.get("took_over", []))
            with contextlib.suppress(OSError):  # a full disk may be the reason for all this
                unit.write(current, but=[each["unit"] for each in current["replicas"] if unit.text_of(each["unit"])])
                _make_permanent(current)
        routes = {}
        with contextlib.suppress(Refusal):  # the candidate must stop, whatever has become of the gateway
            routes = {each.name: each.route for each in gateway.in_memory_if_running() if each.is_open}
        seen = evidence.observe(current)
        in_use = [name for name, at in seen.running.items() if at in routes.values() and at in seen.listening]
        was_serving = bool(routes) and gateway.targets(current).items() <= routes.items()
        # After a commit that failed halfway, the release before it keeps its clients until this one takes them over.
        relieved = in_use if seen.answers(current) else []
        if not (was_serving or relieved):
            with contextlib.suppress(Refusal):
                gateway.close()
        systemd.stop(name for name in unit.others(current) if name not in relieved)
        if not current:
            unit.remove(unit.others(current))
            return []
        try:
            self._revive(current, in_use)
            checks = self._smoke(current)
        except Refusal:
            if not was_serving:
                systemd.stop(record.units(current))
            raise
        self._put_in_service(current)
        return checks

    def _revive(self, current: Deployment, in_use: Collection[str]) -> None:
        """A replica that clients are using is not restarted, even if its unit was edited."""
        down = [
            replica
            for replica in current["replicas"]
            if not (replica["unit"] in in_use or (systemd.is_active(replica["unit"]) and unit.is_intact(replica)))
        ]
        if down:
            builds.require_unchanged(current)
        systemd.stop(replica["unit"] for replica in down)
        with contextlib.suppress(Refusal):  # there is nothing to lose by trying anyway
            self._wait_for_gpus(down)
        # Rewriting the unit of such a process would only hide that it is not what passed.
        self._bring_up(current, as_they_are=[each["unit"] for each in current["replicas"] if unit.runs_an_edit(each)])

    def _smoke(self, deployment: Deployment) -> list[Check]:
        self.say("smoke-testing it")
        plan = Plan.of({**smoke.arguments(deployment["release"], deployment), "brief": True})
        checks = [each for url in record.urls(deployment) for each in suite.run(Endpoint(url), plan)["checks"]]
        if message := failure_message(checks):
            raise Refusal(f"{record.label(deployment)} fails its smoke test. {message}")
        return checks

    def _bring_up(self, deployment: Deployment, as_they_are: Collection[str] = ()) -> None:
        self.say(f"starting {record.label(deployment)}")
        unit.write(deployment, but=as_they_are)
        systemd.systemctl("start", *record.units(deployment))
        wait = partial(
            readiness.wait, deployment, self.say, timeout=self.timeouts.start, stall_timeout=self.timeouts.stall
        )
        if not group.of(deployment):
            wait()
            return
        crew, stall = Crew(deployment), self.timeouts.stall
        patience = stall if self.job["name"] == "restore" else min(stall, WORKER_PATIENCE)
        try:
            wait(require_workers=partial(crew.require_alive, patience))
        except readiness.StartFailed as failure:
            # The head's log shows only a lost connection when the cause is on a worker.
            time.sleep(LAST_WORDS_SECONDS)
            crew.call()
            cause = " ".join([*crew.problems, failure.cause])
            raise Refusal(cause, failure.remedy) from failure

    def _cured(self, candidate: Deployment, failure: readiness.StartFailed) -> Deployment:
        """The candidate with a safe remedy applied. Raises the failure if there is none to apply."""
        release, cure = candidate["release"], cure_for(failure.diagnosis["kind"])
        if not cure or any(option in release["serve"] or option in candidate["cures"] for option in cure):
            raise failure
        self.say(f"{failure.diagnosis['kind']}: trying once more with {_spelled(cure)}")
        systemd.stop(record.units(candidate))
        self._wait_for_gpus(candidate["replicas"])
        cures = {**candidate["cures"], **cure}
        replicas = [
            unit.render(release, candidate["id"], number, unit.Seat(each["port"], each["gpus"], each["uuids"]), cures)
            for number, each in enumerate(candidate["replicas"])
        ]
        return {**candidate, "cures": cures, "replicas": replicas}

    def _take_out_of_service(self) -> None:
        gateway.close()
        if self.current:
            self._drain(gateway.targets(self.current).values())
            self.say(f"stopping {record.label(self.current)}")
            systemd.stop(record.units(self.current))

    def _put_in_service(self, deployment: Deployment, replaced: Deployment | None = None) -> None:
        gateway.route_to(deployment)
        self.say(f"{record.label(deployment)} is serving")
        leaving = unit.others(deployment, replaced)
        self._drain([at for name, at in unit.running(replaced).items() if name in leaving])
        unit.remove(leaving)

    def _drain(self, ends: Collection[tuple[str, int]]) -> None:
        """The gateway opens one connection a request, so connections are requests in flight."""
        deadline = time.monotonic() + self.timeouts.drain
        if count := processes.connections_to(ends):
            self.say(f"letting {count} requests finish, for up to {self.timeouts.drain:g} s")
        while count := processes.connections_to(ends):
            if time.monotonic() > deadline:
                self.say(f"cutting off {count} requests")
                return
            time.sleep(0.05)

    def _wait_for_gpus(self, replicas: list[Replica]) -> None:
        """The driver takes a while to free a dead process's memory."""
        needed = {index for replica in replicas for index in replica["gpus"]}
        deadline = time.monotonic() + self.timeouts.gpu_release
        staying = [name for name in record.units(self.current) if systemd.is_active(name)]
        while needed and (
            held := [
                who for gpu in gpus.survey() if gpu["index"] in needed for who in placement.occupants(gpu, staying)
            ]
        ):
            if time.monotonic() > deadline:
                raise Refusal(f"After {self.timeouts.gpu_release:g} s, {'; '.join(held)}.", "Stop that yourself.")
            time.sleep(0.25)


def _pending() -> jobs.Switch:
    pending = jobs.switch()
    if not pending:
        raise Refusal("No switch is under way on this host.")
    return pending


def _make_permanent(deployment: Deployment) -> None:
    """Comes before the routes change, so that no reload, restart or boot can take them back."""
    gateway.start_at_boot()
    unit.start_at_boot(record.units(deployment))
    gateway.persist(deployment)  # last, since a boot takes it as the sign that a commit was completed


def _is_up(deployment: Deployment) -> bool:
    return all(unit.is_intact(replica) and systemd.is_active(replica["unit"]) for replica in deployment["replicas"])


def _invocations(deployment: Deployment) -> list[str]:
    return [systemd.invocation(name) for name in record.units(deployment)]


def _listeners_check(deployment: Deployment) -> Check:
    return Crew(deployment).check_listeners() if group.of(deployment) else confinement.check_listeners(deployment)


def _spelled(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in options.items())


def _start_check(candidate: Deployment) -> Check:
    detail = f"Generated a token after {candidate['start_seconds']} s"
    if candidate["cures"]:
        return check(
            "ready", "warn", f"{detail}, but only with {_spelled(candidate['cures'])}.", "Put that in the profile."
        )
    return check("ready", "pass", f"{detail}.")
