"""A fleet of simulated machines, and the operator who runs playbooks on it."""

import contextlib
from collections import deque, namedtuple
from copy import deepcopy

from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._switch import jobs

from .kernel import Kernel
from .machine import Machine
from .playbook import Playbook, defaults

Effect = namedtuple("Effect", "machine process what")
ROLES = ("vllm_pivot", "vllm_service")
PATIENCE = 900
GROUP_TICKS = 3  # for the nodes of a group to notice what the others did


def spelled_out(variables):
    """Tests leave out the role's name."""
    known = {name.removeprefix(f"{role}_"): name for role in ROLES for name in defaults(role)}
    return {known.get(name, name): value for name, value in variables.items()}


class World:
    def __init__(self, hosts=1, gpus=4):
        self.kernel = Kernel()
        self.machines = {f"h{n}": Machine(self, f"h{n}", f"10.0.0.{n}", gpus) for n in range(1, hosts + 1)}
        self.inventory = {"all": list(self.machines)}
        self.variables = {name: {} for name in self.machines}
        self.on_effect = None  # called before each effect
        self.controller = None
        self._story = deque(maxlen=120)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.kernel.close()

    def __getitem__(self, number):
        return list(self.machines.values())[number]

    @property
    def serves(self):
        return [machine.serves for machine in self.machines.values()]

    @property
    def runs(self):
        """Changes if any engine is started or stopped."""
        return [[engine.process.pid for engine in machine.engines] for machine in self.machines.values()]

    def set(self, host, **variables):
        self.variables[host].update(spelled_out(variables))

    def make_group(self, *hosts):
        self.inventory["big"] = list(hosts)
        for host in hosts:
            self.set(host, group="big", layout=f"tp{self[0].gpus}-pp{len(hosts)}")

    def clone(self):
        """Another fleet, booted from copies of these disks. That is far quicker than pivoting one."""
        twin = World(len(self.machines), self[0].gpus)
        twin.kernel.now, twin.inventory, twin.variables = self.kernel.now, *deepcopy([self.inventory, self.variables])
        for ours, theirs in zip(self.machines.values(), twin.machines.values()):
            for part in ("files", "links", "times"):
                getattr(theirs.disk, part).update(getattr(ours.disk, part))
            theirs.promise.passed |= ours.promise.passed
        twin.reboot()
        return twin

    def note(self, text):
        self._story.append((self.kernel.now, text))

    def story(self):
        return "\n".join(f"{at:8.2f} {text}" for at, text in self._story)

    def before_effect(self, machine, what):
        if what == f"write {paths.LEASE}":  # every module renews it all the time
            return
        if self.on_effect:
            self.on_effect(Effect(machine, self.kernel.current.name, what))
        # If that has killed the process, it ends here.
        machine.note(f"{self.kernel.current.name}: {what}")

    def play(self, command, *, limit=(), **variables):
        """Returns when the playbook has ended or was cut off. The hosts may still be busy."""
        self.note(f"the operator runs {command} {variables}")
        playbook = Playbook(self, command, spelled_out(variables), limit)
        self.controller = controller = self.kernel.process("controller")
        with contextlib.ExitStack() as stack:
            for patch in playbook.surroundings():
                stack.enter_context(patch)
            thread = self.kernel.spawn(controller, playbook.run)
            if not self.kernel.until(lambda: thread.dead or not controller.is_alive, PATIENCE):
                self[0].promise.fail("the playbook does not end")
        return playbook

    def pivot(self, model, **variables):
        if "service" in variables:  # the usual ones count as the inventory's, which are those of `default`
            variables = {"layout": "tp2", "revision": "c" * 40, **variables}
        return self._settled(self.play("pivot", model=f"lab/{model}", **variables))

    def rollback(self, **variables):
        return self._settled(self.play("rollback", **variables))

    def care(self, command, **variables):
        """drain, resume or restart."""
        return self._settled(self.play(command, **variables))

    def status(self, **variables):
        return self.play("status", **variables)

    def reboot(self, *machines):
        for machine in machines or self.machines.values():
            machine.power_cycle()
        self.settle()

    def settle(self):
        """Lets time pass until nothing more is going to happen, and then requires that every host serves.

        A full disk is cleared after that, and the same is required again.
        """
        machines, deadline, quiet = self.machines.values(), self.kernel.now + PATIENCE, 0
        while True:
            busy = next(filter(_is_busy, machines), None)
            quiet = 0 if busy else quiet + 1
            if quiet > GROUP_TICKS * any(machine.disk.exists(paths.NODE) for machine in machines):
                break
            if busy and self.kernel.now > deadline:
                busy.promise.fail("things do not come to rest")
            self.kernel.sleep(1)
        for machine in machines:
            machine.promise.at_rest()
        if full := [machine for machine in machines if machine.disk.is_full]:
            for machine in full:
                machine.disk.is_full = False
            self.settle()

    def _settled(self, playbook):
        self.settle()
        return playbook


def _is_busy(machine):
    units = machine.systemd.units
    return (
        not machine.is_up
        or machine.host.lease.holder()
        or any(units[name].state == "active" for name in (jobs.UNIT, jobs.REVERT_TIMER) if name in units)
        or any(unit.is_starting or unit.state in ("activating", "reloading") for unit in units.values())
        or any(not (each.is_listening or each.rank or each.fault == "stall") for each in machine.engines)
    )
