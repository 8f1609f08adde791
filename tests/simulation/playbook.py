"""Takes the real steps of a rollout in the order in which the playbooks and the role vllm_pivot name them."""

import time
from functools import cache, partial
from types import SimpleNamespace
from unittest import mock

import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from ansible_collections.modelops.vllm.plugins.module_utils._spec.options import to_argv
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import observing, planning, policy, steps
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.policy import Turn
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.run import Run, having, services_in
from ansible_collections.modelops.vllm.plugins.plugin_utils._variable_rules import read

from . import adapters, modules

USUAL = {
    "vllm_pivot_default_engine": "/opt/engine",
    "vllm_pivot_revision": "c" * 40,
    "vllm_pivot_layout": "tp2",
    "vllm_model_cache_dir": "/opt/modelops-vllm/hub",
    "vllm_service_node_interface": "eth0",
    "vllm_service_revert_after": 6,
    "vllm_service_stall_timeout": 8,
    "vllm_service_drain_timeout": 3,
}


class TaskFailed(Exception):
    def __init__(self, task, result):
        self.failure = {"task": task, "result": result}


@cache
def defaults(role):
    found = yaml.safe_load((modules.CHECKOUT / "roles" / role / "defaults/main.yml").read_text())
    return {name: "" if "{{" in str(value) else value for name, value in found.items()}


class Playbook:
    """One run of a playbook. `extra` are its extra variables."""

    def __init__(self, world, command, extra, limit=()):
        self.world, self.command, self.extra = world, command, extra
        self.hosts = list(limit or world.machines)
        self.attempts, self.plans = {}, {}
        self.batches = []  # in each, the hosts that began to switch
        self.began_after_failure = []
        self._has_failed = False
        self._variables = cache(self._read_variables)

    @property
    def outcomes(self):
        return [self.attempts[host].outcome.value for host in self.hosts]

    @property
    def by_service(self):
        return {it.title: it.outcome.value for each in self.attempts.values() for it in each.all}

    def __repr__(self):
        rows = (f"{it.title}: {it.outcome.value} {it.notes}" for each in self.attempts.values() for it in each.all)
        return "\n".join([self.world.story(), *rows])

    def surroundings(self):
        """The steps' own clock, random names and checkout, made the simulation's."""
        kernel = self.world.kernel
        clock = SimpleNamespace(
            gmtime=lambda: time.gmtime(adapters.EPOCH + kernel.now),
            strftime=time.strftime,
            monotonic=lambda: kernel.now,
            sleep=kernel.sleep,
        )
        names = SimpleNamespace(uuid4=lambda: SimpleNamespace(hex=f"{int(kernel.now):06x}{kernel.process('').pid:06x}"))
        return (
            mock.patch.multiple(planning, time=clock, uuid=names),
            mock.patch.multiple(observing, time=clock, uuid=names, COLLECTION=modules.CHECKOUT / "meta"),
        )

    def run(self):
        self._each(self.hosts, partial(self._step, "observe", command=self.command))
        self._step("plan", self.hosts[0])
        self.plans = {host: each.plan for host, each in self.attempts.items()}
        if self.command in ("drain", "resume", "history"):
            self._for_each_due(self._care)
        if self.command == "pivot":
            self._for_each_due(self._claim)
            self._each(self.hosts, partial(self._step, "place"))
            self._each(self.hosts, partial(self._step, "proceed"))
        if self.command in ("pivot", "rollback", "restart"):
            self._for_each_due(self._stage, partial(self._step, "ready"))
        for turn in Turn:
            if turn != Turn.TAKE_BACK or self.command == "pivot":
                hosts = {host: self.attempts[host] for host in self.hosts}
                for batch in policy.joint_batches([having(hosts, name) for name in services_in(hosts)], turn):
                    self.batches += [[]] if turn == Turn.BATCH else []
                    self._each(batch, partial(self._switch_each, turn, batch))
        self._each(self.hosts, partial(self._step, "unlock"))
        self._step("report", self.hosts[0])

    def _for_each_due(self, *works):
        """The hosts take each service together, as under the linear strategy."""
        for service in services_in(self.attempts):
            due = [host for host, each in having(self.attempts, service).items() if each.next]
            for work in (partial(self._step, "take_up", service=service), *works):
                self._each(due, work)

    def _claim(self, host):
        """claim.yml. Every model fits, and none is small."""
        if self.attempts[host].wants.get("is_placed"):
            fit = {"gpus": Layout.parse(self.attempts[host].spec.layout).gpus, "least_share": None}
            self._step("claim", host, results={"fit": {"results": [fit]}})

    def _switch_each(self, turn, batch, host):
        for service in self.attempts[host].services:
            self._switch(turn, batch, host, service)

    def _stage(self, host):
        """stage.yml."""
        try:
            self._step("lock", host)
            if self.command == "pivot":
                self._assemble(host)
            attempt, settings = self.attempts[host], self._variables(host, "vllm_service")
            self._task(host, "vllm_agent", python=attempt.wants["python"], hang_timeout=settings["hang_timeout"])
            given = values.to_json({"release": attempt.release, "rollout": attempt.rollout, "holder": attempt.holder})
            settings = {**settings, **attempt.wants["staging"]}
            units = self._task(host, "vllm_switch", step="stage", service=attempt.service, settings=settings, **given)
            self._step("staged", host, results={"units": units})
            if self.command == "pivot" and not attempt.place.head:
                self._task(host, "vllm_gateway", awaits_port=bool(units["takes_over"]) and attempt.serving == "nothing")
        except TaskFailed as failed:
            self._step("failed", host, failure=failed.failure)
            self._has_failed = True

    def _care(self, host):
        """care.yml."""
        promise, gates = self.world.machines[host].promise, [{}, {}, {}]
        self._step("hold", host)
        if self._due([host], "gates"):
            gates[0] = self._call(host, "vllm_smoke", {"urls": self.attempts[host].gated["urls"]})
            promise.is_drained &= bool(gates[0].get("failed"))
        self._step("attend", host, gates=gates)
        promise.is_drained |= self.attempts[host].outcome.value == "drained"

    def _assemble(self, host):
        """The fit, the install and the model's check all pass."""
        attempt = self.attempts[host]
        path = attempt.spec.engine.source
        kept = (each.release.engine for each in attempt.found.record.served if each.release.engine["path"] == path)
        engine = next(kept, {"id": "own", "path": path, "version": adapters.VERSION, "source": path, "variant": ""})
        results = {"fit": {}, "engine": {"engine": engine}}
        self._step("finalize", host, results=results)
        serve = self.attempts[host].spec.serve
        model = {"argv": to_argv(serve), "workload": serve.get("as-if-its-workload-were")}
        self._step("assemble", host, results={**results, "model": model})

    def _switch(self, turn, batch, host, service):
        """switch.yml and switch_host.yml."""
        if self.attempts[host].of(service).plan.action.value == "remove":
            self.world.machines[host].promise.expect_removal(service)
        self._step("turn", host, batch, turn=turn.value, service=service)
        if not self._due([host], "switch"):
            return
        if turn == Turn.BATCH:
            self.batches[-1].append(host)
            self.began_after_failure += [host] if self._has_failed else []
        group, results = self.attempts[host].release.group, {"quality": {}}
        for name in group.names if group else [host]:
            self.world.machines[name].promise.expect_switch(service)
        try:
            self._step("start", host, batch)
            self._step("commit", host, batch, results=results)
        except TaskFailed as failed:
            self._step("restore", host, batch, failure=failed.failure, results=results)
            self._has_failed |= self.attempts[host].outcome.value not in ("switched", "restarted")

    def _step(self, step, host, batch=None, **arguments):
        run = Run(
            host=host,
            arguments={"step": step, "results": {}, **arguments},
            variables=partial(self._variables, host),
            call=partial(self._call, host),
            attempt_of=self.attempts.get,
            inventory=self.world.inventory,
            batch=batch or self.hosts,
            extra=self.extra,
        )
        self.attempts.update(steps.take(run))
        if run.result.get("failed"):
            raise TaskFailed(step, run.result)

    def _task(self, host, module, **arguments):
        if (answer := self._call(host, module, arguments)).get("failed"):
            raise TaskFailed(module, answer)
        return answer

    def _call(self, host, module, arguments, patience=0):
        token = self.attempts[host].holder["id"] if host in self.attempts else None
        return modules.call(self.world.machines[host], token, module, arguments, patience)

    def _each(self, hosts, work):
        kernel = self.world.kernel
        threads = [kernel.spawn(kernel.current, partial(work, host)) for host in hosts]
        kernel.until(lambda: all(each.dead for each in threads))

    def _due(self, hosts, task_file):
        return [host for host in hosts if self.attempts[host].next == task_file]

    def _read_variables(self, host, role):
        given = {**USUAL, **self.world.variables[host], **self.extra}
        return {
            name.removeprefix(f"{role}_"): read(name, given.get(name), default)
            for name, default in defaults(role).items()
        }
