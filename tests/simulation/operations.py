"""What can happen to a fleet. Each operation ends at rest, and checks what it can know of its own result."""

from dataclasses import dataclass

from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import id_of, units

from .promise import Broken
from .switches import Trap
from .world import World

GOOD_ENDS = ("switched", "unchanged", "updated")


@dataclass(frozen=True)
class Fleet:
    layouts: tuple  # of the hosts that serve alone
    has_group: bool = False
    picky: int = -1  # the host on which green talks nonsense


class Session:
    """A world, and what its operator remembers."""

    def __init__(self, fleet):
        self.fleet, self.world = fleet, World(len(fleet.layouts) + 2 * fleet.has_group)
        self.hosts = list(self.world.machines)
        for host, layout in zip(self.hosts, fleet.layouts):
            self.world.set(host, layout=layout)
        if fleet.has_group:
            self.world.make_group(*self.hosts[-2:])
        if 0 <= fleet.picky < len(fleet.layouts):
            self.world[fleet.picky].faults["green"] = "nonsense"
        self.backups = {host: [] for host in self.hosts}
        # For each host that the last rollout moved, its release before that. None while the operator cannot know.
        self.undo, self.last_model = None, ""
        self.has_regrouped = False

    def machine(self, number):
        return self.world[number % len(self.hosts)]

    @property
    def ids(self):
        return {host: id_of(machine.store.current()) for host, machine in self.world.machines.items()}

    @property
    def units(self):
        return {host: units(machine.store.current()) for host, machine in self.world.machines.items()}

    @property
    def is_excused(self):
        return any(machine.promise.is_excused for machine in self.world.machines.values())

    def require(self, is_so, what, playbook):
        if not is_so:
            raise Broken(f"It is not so that {what}.\n{playbook}")

    def run(self, play, mishap):
        """The playbook, and whether it ran undisturbed."""
        for host, machine in self.world.machines.items():
            self.backups[host] += filter(None, [machine.disk.read(paths.RECORD)])
        trap = self.world.on_effect = Trap(*mishap) if mishap else None
        playbook = play()
        self.world.on_effect = None
        is_calm = not (trap and trap.has_struck)
        self._check_order(playbook)
        if is_calm:
            for host, attempt in playbook.attempts.items():
                if attempt.outcome.value in (*GOOD_ENDS, "rolled back", "taken back"):
                    self.require(attempt.serving_id == self.ids[host], f"{host} serves what its row says", playbook)
        return playbook, is_calm

    def _check_order(self, playbook):
        batches = [batch for batch in playbook.batches if batch]
        if batches:
            self.require(playbook.batches[0], "the first batch switches", playbook)
        for host in (host for batch in batches for host in batch):
            is_needed = playbook.plans[host].action.value != "none" or playbook.attempts[host].place.group
            self.require(is_needed, f"{host} had a reason to switch", playbook)
        self.require(not playbook.began_after_failure, "no host begins after a failure", playbook)


@dataclass(frozen=True)
class Pivot:
    model: str
    max_hosts: int = 0
    batches: tuple = (1, 2)
    take_back: bool = False
    mishap: tuple = ()

    def __call__(self, session):
        world, before, old_units = session.world, session.ids, session.units
        variables = {"max_hosts": self.max_hosts or "", "batches": list(self.batches), "take_back": self.take_back}
        is_sound = not session.is_excused
        playbook, is_calm = session.run(lambda: world.pivot(self.model, **variables), self.mishap)
        moved = {host: was for host, was in before.items() if was != session.ids[host]}
        is_plain = not (session.has_regrouped or any(plan.needs_new_units for plan in playbook.plans.values()))
        self._remember(session, moved, is_calm and is_sound and is_plain and "taken back" not in playbook.outcomes)
        if not is_calm:
            return
        if playbook.batches:
            canary, count = playbook.batches[0], sum(map(len, playbook.batches))
            session.require(len(canary) <= self.batches[0], "the canary goes alone", playbook)
            session.require(count <= (self.max_hosts or count), "no more than max_hosts switch", playbook)
            for host in canary:
                has_changed = session.units[host] != old_units[host] or playbook.plans[host].action.value == "repair"
                is_done = playbook.attempts[host].outcome.value == "switched"
                session.require(has_changed or not is_done, "the canary is a host that changes", playbook)
        can_pass = self.model in ("blue", "red") or (self.model == "green" and session.fleet.picky < 0)
        if can_pass and not self.max_hosts:
            session.require(set(playbook.outcomes) <= set(GOOD_ENDS), "a sound release reaches every host", playbook)
            runs, again = world.runs, world.pivot(self.model, **variables)
            actions = {plan.action.value for plan in again.plans.values()}
            session.require(actions == {"none"} and world.runs == runs, "an equal pivot plans nothing", again)

    def _remember(self, session, moved, is_known):
        """A pivot that brings more hosts to the last rollout's model goes on with that rollout."""
        if not is_known:
            session.undo, session.last_model = None, "unknown"
        elif moved:
            is_continued = session.last_model in (self.model, "unknown")
            if not is_continued or set(moved) == set(session.hosts):
                session.undo, session.last_model = moved, self.model
            elif session.undo is not None:
                session.undo = {**session.undo, **moved}


@dataclass(frozen=True)
class Rollback:
    mishap: tuple = ()

    def __call__(self, session):
        world, before, undo = session.world, session.ids, session.undo
        playbook, is_calm = session.run(world.rollback, self.mishap)
        if not is_calm or undo is None:
            session.undo, session.last_model = None, "unknown"
        else:
            expected = {**before, **{host: was for host, was in undo.items() if was}}
            session.require(session.ids == expected, f"a rollback leads from {before} to {expected}", playbook)
            if any(undo.values()):
                session.undo, session.last_model = {}, ""
        if is_calm and set(playbook.outcomes) <= set(GOOD_ENDS):
            runs, again = world.runs, world.rollback()
            session.require(world.runs == runs, "a second rollback changes nothing", again)


@dataclass(frozen=True)
class Reboot:
    host: int

    def __call__(self, session):
        before = session.ids
        session.world.reboot(session.machine(self.host))
        session.require(session.ids == before, "a boot keeps every release", session.world.story())


@dataclass(frozen=True)
class ReloadGateway:
    host: int

    def __call__(self, session):
        session.machine(self.host).reload_gateway()
        session.world.settle()


@dataclass(frozen=True)
class SpoilRecord:
    host: int
    age: int  # in playbooks. With none, the record is lost.

    def __call__(self, session):
        machine = session.machine(self.host)
        if self.age and (backups := session.backups[machine.name][-self.age :]):
            machine.disk.write(paths.RECORD, backups[0])
        else:
            machine.disk.remove(paths.RECORD)
        session.world.settle()


@dataclass(frozen=True)
class KillEngine:
    host: int

    def __call__(self, session):
        machine = session.machine(self.host)
        for engine in machine.engines[:1]:
            machine.kill(engine.unit.name)
        # Killed often enough within hours, a unit would reach its start limit and stay down.
        for each in session.world.machines.values():
            for unit in each.systemd.units.values():
                unit.starts.clear()
        session.world.kernel.sleep(1)
        session.world.settle()


@dataclass(frozen=True)
class RebuildEngine:
    host: int

    def __call__(self, session):
        if (number := self.host % len(session.hosts)) < len(session.fleet.layouts):
            session.world[number].rebuild_engine()
            session.undo, session.last_model = None, "unknown"


@dataclass(frozen=True)
class MovePorts:
    """It takes effect with the next pivot."""

    host: int
    first_port: int

    def __call__(self, session):
        session.world.set(session.machine(self.host).name, first_port=self.first_port)


@dataclass(frozen=True)
class Regroup:
    """The last two hosts become a group, or single hosts again. It takes effect with the next pivot."""

    def __call__(self, session):
        world, pair = session.world, session.hosts[-2:]
        if world.inventory.pop("big", None):
            for host in pair:
                world.set(host, group="", layout="tp2")
        elif len(pair) == 2:
            world.make_group(*pair)
        session.undo, session.last_model, session.has_regrouped = None, "unknown", True


def play_out(fleet, operations):
    session = Session(fleet)
    with session.world as world:
        world.pivot("blue")
        for operation in operations:
            world.note(f"== {operation}")
            operation(session)
