"""The kinds of switch, and a way to disturb one at each of its moments."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._switch import jobs

from .world import World

BY_HAND = """\
[Service]
Environment=CUDA_VISIBLE_DEVICES=0,1,2,3
ExecStart=/srv/bin/vllm serve --host=127.0.0.1 --port=8000 --served-model-name by-hand
Restart=on-failure
[Install]
WantedBy=multi-user.target
"""


def serving_blue(**variables):
    world = World()
    world.pivot("blue", **variables)
    return world


def group_serving_blue():
    world = World(2)
    world.make_group("h1", "h2")
    world.pivot("blue")
    return world


def serving_by_hand():
    world = World()
    world[0].disk.write(paths.UNITS / "vllm.service", BY_HAND)
    world[0].systemd.systemctl("enable", "vllm.service")
    world.reboot()
    world[0].promise.passed.add(world[0].heard[0].identity)
    return world


@dataclass(frozen=True)
class Switch:
    prepare: Callable[[], World]
    model: str
    variables: dict = field(default_factory=dict)

    def run(self, world):
        return world.pivot(self.model, **self.variables)


SWITCHES = {
    "side by side": Switch(serving_blue, "green"),
    "in place": Switch(serving_blue, "green", {"layout": "tp4"}),
    "failing": Switch(serving_blue, "nonsense", {"layout": "tp4"}),
    "group": Switch(group_serving_blue, "green"),
    "takeover": Switch(serving_by_hand, "green", {"take_over": ["vllm.service"]}),
}


@dataclass(frozen=True)
class Mishap:
    can_precede: Callable  # an effect
    strike: Callable  # the effect's machine


def _is_on_a_host(effect):
    return effect.process != "controller"


def _outlasts_a_boot(effect):
    """Or shows on another node. A power cut before any other effect leaves what one before the next does."""
    is_lost = any(word in effect.what for word in ("/run/", "reset-failed", "daemon-reload", jobs.UNIT))
    return _is_on_a_host(effect) and not is_lost


def _fill_disk(machine):
    machine.disk.is_full = True


MISHAPS = {
    "killed job": Mishap(lambda effect: effect.process == jobs.UNIT, lambda machine: machine.kill(jobs.UNIT)),
    "power cut": Mishap(_outlasts_a_boot, lambda machine: machine.power_cycle()),
    "power cut at any effect": Mishap(_is_on_a_host, lambda machine: machine.power_cycle()),
    "cut controller": Mishap(lambda effect: not _is_on_a_host(effect), lambda machine: machine.world.controller.kill()),
    "gateway reload": Mishap(
        lambda effect: effect.process == jobs.UNIT and "/run/" not in effect.what,
        lambda machine: machine.reload_gateway(),
    ),
    "full disk": Mishap(lambda effect: effect.what.startswith("write") and "/run/" not in effect.what, _fill_disk),
}


class Trap:
    """Lets a mishap strike before the effect with this number, among those that it can precede."""

    def __init__(self, mishap, number):
        self.mishap, self.left, self.has_struck = MISHAPS[mishap], number, False

    def __call__(self, effect):
        if not self.has_struck and self.mishap.can_precede(effect):
            self.has_struck, self.left = not self.left, self.left - 1
            if self.has_struck:
                effect.machine.note(f"a mishap strikes before: {effect.what}")
                self.mishap.strike(effect.machine)


def at_each_moment(switch, mishap):
    """For each moment, the fleet after it has come to rest, and the playbook."""
    with switch.prepare() as original:
        for number in range(1000):
            with original.clone() as world:
                trap = world.on_effect = Trap(mishap, number)
                playbook = switch.run(world)
                if not trap.has_struck:
                    return
                yield world, playbook
