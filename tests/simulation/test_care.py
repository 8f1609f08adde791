"""drain, resume, restart and history keep the promise, also when they are disturbed."""

from dataclasses import dataclass

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._service import history

from simulation.switches import at_each_moment, group_serving_blue, serving_blue
from simulation.world import World


@dataclass
class Care:
    command: str
    prepare: object

    def run(self, world):
        return world.care(self.command)


def drained():
    world = serving_blue()
    world.care("drain")
    return world


def told(world):
    entries = world.play("history").attempts["h1"].figures["history"]
    return [(each["command"], each["outcome"], each["reason"]) for each in entries]


def test_a_drain_outlasts_a_reload_a_reboot_a_pivot_and_a_rollback_until_a_resume():
    with serving_blue() as world:
        runs = world.runs
        assert world.care("drain", reason="a driver").outcomes == ["drained"]
        assert (world[0].haproxy.is_drained, world.runs) == (True, runs)

        world[0].reload_gateway()
        world.reboot()
        outcomes = [world.pivot("green", layout="tp4"), world.pivot("nonsense"), world.rollback(), world.status()]

        assert [each.outcomes[0] for each in outcomes] == ["switched", "rolled back", "switched", "drained"]
        assert "a driver" in outcomes[0].attempts["h1"].notes[-1]
        assert world.care("resume").outcomes == ["resumed"]
        world.reboot()
        assert (world[0].haproxy.is_drained, world.care("resume").outcomes) == (False, ["unchanged"])


def test_a_host_that_fails_its_smoke_test_stays_drained():
    with drained() as world:
        world[0].engines[0].fault = "nonsense"
        assert (world.care("resume").outcomes, world[0].haproxy.is_drained) == (["failed"], True)


@pytest.mark.parametrize("mishap", ["power cut", "cut controller"])
@pytest.mark.parametrize("care", [Care("drain", serving_blue), Care("resume", drained)], ids=lambda it: it.command)
def test_a_disturbed_drain_or_resume_is_finished_by_the_next(care, mishap):
    moments = 0
    for world, _playbook in at_each_moment(care, mishap):
        moments += 1
        world.care(care.command)
        assert world[0].haproxy.is_drained == world[0].disk.exists(paths.DRAINED) == (care.command == "drain")
    assert moments > 2


def test_a_restart_goes_host_by_host_and_stops_at_a_failure():
    with World(4) as world:
        world.pivot("blue")
        runs, ids = world.runs, [machine.store.current().id for machine in world.machines.values()]
        world[2].next_fault = "crash"

        playbook = world.care("restart")

        assert playbook.outcomes == ["restarted", "restarted", "rolled back", "staged"], playbook
        assert playbook.batches == [["h1"], ["h2"], ["h3"], []]
        assert [old != new for old, new in zip(runs, world.runs)] == [True, True, True, False]
        assert ([machine.store.current().id for machine in world.machines.values()], world.serves) == (
            ids,
            ["blue"] * 4,
        )


def test_a_group_restarts_as_one():
    with group_serving_blue() as world:
        runs, playbook = world.runs, world.care("restart")
        assert playbook.outcomes == ["restarted"] * 2, playbook
        assert all(old != new for old, new in zip(runs, world.runs))


@pytest.mark.parametrize("mishap", ["killed job", "power cut", "cut controller"])
def test_a_disturbed_restart_ends_with_the_same_release(mishap):
    assert {world.serves[0] for world, _playbook in at_each_moment(Care("restart", serving_blue), mishap)} == {"blue"}


def test_the_history_has_each_change_and_what_the_host_did_by_itself():
    def interrupted(strike):
        world.on_effect = lambda effect: strike() if effect.what == "pass the smoke gate" else None
        world.pivot("red")
        world.on_effect = None

    with serving_blue(reason="first") as world:
        world.pivot("blue")
        world.pivot("nonsense", reason="a new build")
        interrupted(lambda: world.controller.kill())  # noqa: PLW0108
        interrupted(lambda: (world[0].power_cycle(), world.controller.kill()))
        world.kernel.sleep(31)
        world[0].engines[0].fault = "hang"
        world.kernel.sleep(500)

        *runs, (command, outcome, why) = told(world)
        assert runs == [
            ("pivot", "switched", "first"),
            ("pivot", "rolled back", "a new build"),
            *[("pivot", "reverted itself", "")] * 2,
        ]
        assert (command, outcome, "has done nothing for 300 s" in why) == ("restart", "restarted", True)


def test_the_history_is_bounded(monkeypatch):
    monkeypatch.setattr(history, "KEPT", 2)
    with serving_blue() as world:
        for command in ("drain", "resume", "restart"):
            world.care(command)
        assert [command for command, _outcome, _reason in told(world)] == ["resume", "restart"]
