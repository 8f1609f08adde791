"""What went wrong on a host stays in its status and its metrics until something passes there."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import setbacks
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths

from simulation.world import World


@pytest.fixture
def world():
    with World() as world:
        world.pivot("blue")
        yield world


def seen(world):
    """The kinds that the gateway shows after the watchdog's next round, and what status says of them."""
    world.kernel.sleep(31)
    notes = [each for each in world.status().attempts["h1"].notes if each.startswith(("rolled back", "failed its"))]
    return [kind for kind in ("verify", "rollback", "revert") if world[0].haproxy.variables[kind]], notes


def verify(world, failure=""):
    store = world[0].store
    setbacks.note_verify(store, store.current().id, failure)


def fail_a_gate(world):
    world[0].faults["green"] = "nonsense"
    assert world.pivot("green").outcomes == ["rolled back"]


def roll_back(world):
    world.pivot("green")
    world.kernel.sleep(2)
    world.rollback()


def interrupted(how):
    def interrupt(world):
        def at_the_gate(effect):
            if effect.what == "pass the smoke gate":
                world.on_effect = None
                how(world)

        world.on_effect = at_the_gate
        world.pivot("green")

    return interrupt


def lose_controller(world):
    world.controller.kill()


def lose_both(world):
    world[0].power_cycle()
    lose_controller(world)


SETBACKS = {
    "a failed verify": (lambda world: verify(world, "smoke, fact: Lyon."), "verify", "smoke, fact: Lyon."),
    "a failed gate": (fail_a_gate, "rollback", "rolled back from green"),
    "a rollback": (roll_back, "rollback", "it was asked to"),
    "a lost controller": (interrupted(lose_controller), "revert", "its controller fell silent"),
    "a power cut": (interrupted(lose_both), "revert", "the host went down during the switch"),
}


@pytest.mark.parametrize(
    "passing",
    [verify, lambda world: world.pivot("red"), lambda world: world.care("restart")],
    ids=["verify", "switch", "restart"],
)
@pytest.mark.parametrize(("setback", "kind", "said"), SETBACKS.values(), ids=SETBACKS)
def test_it_stays_until_something_passes(world, setback, kind, said, passing):
    assert seen(world) == ([], [])
    setback(world)
    assert world.pivot("blue").outcomes == ["unchanged"]
    world.reboot()

    kinds, (note,) = seen(world)
    assert (kinds, said in note) == ([kind], True), note

    passing(world)
    assert seen(world) == ([], [])


def test_a_failed_verify_does_not_bring_back_what_a_passed_one_has_ended(world):
    fail_a_gate(world)
    world.kernel.sleep(2)
    verify(world)
    world.kernel.sleep(2)
    verify(world, "It fails.")
    assert seen(world)[0] == ["verify"]


def test_a_verify_of_a_release_that_has_left_and_a_damaged_file_show_nothing(world):
    setbacks.note_verify(world[0].store, "another", "It fails.")
    assert seen(world) == ([], [])
    world[0].disk.write(paths.OUTCOMES, "{")
    assert seen(world) == ([], [])
