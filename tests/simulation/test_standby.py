"""The old release sleeps in place of a stop, and wakes in place of a start."""

import pytest

from simulation.switches import Switch, at_each_moment, serving_blue

STANDBY = {"layout": "tp4", "standby": True}


def able_to_sleep():
    return serving_blue(**STANDBY)


def with_blue_asleep():
    world = able_to_sleep()
    world.pivot("green", **STANDBY)
    return world


def engines(world):
    return {each.model: (each.process.pid, each.is_asleep) for each in world[0].engines}


def said(playbook, gate):
    return " ".join(each["detail"] for each in playbook.attempts["h1"].gates[gate])


@pytest.mark.parametrize("model", ["nonsense", "crash"])
def test_a_failed_release_is_followed_by_a_wake(model):
    with able_to_sleep() as world:
        before = engines(world)
        assert world.pivot(model, **STANDBY).outcomes == ["rolled back"]
        assert (engines(world), world.serves) == (before, ["blue"])


def test_two_releases_take_turns_without_a_start_and_a_third_ends_the_older():
    with with_blue_asleep() as world:
        (blue, is_asleep), (green, _) = engines(world)["blue"], engines(world)["green"]
        assert is_asleep
        assert world.status().outcomes == ["recorded"]
        assert world.pivot("green", **STANDBY).outcomes == ["unchanged"]

        assert world.rollback().outcomes == ["switched"]
        assert (engines(world), world.serves) == ({"blue": (blue, False), "green": (green, True)}, ["blue"])
        assert "It woke in" in said(world.pivot("green", **STANDBY), "start")
        assert engines(world) == {"blue": (blue, True), "green": (green, False)}

        assert "first sleep" in said(world.pivot("red", **STANDBY), "start")
        assert set(engines(world)) == {"green", "red"}


@pytest.mark.parametrize("fault", ["nonsense", "hang"])
@pytest.mark.parametrize("has_failed", [True, False], ids=["after a failed gate", "in a rollback"])
def test_a_release_that_wakes_unsound_is_started_again(fault, has_failed):
    with able_to_sleep() if has_failed else with_blue_asleep() as world:
        sleeper = engines(world)["blue"][0]
        world[0].wake_faults["blue"] = fault
        run = world.pivot("crash", **STANDBY) if has_failed else world.rollback()
        assert world.serves == ["blue"]
        assert engines(world)["blue"][0] != sleeper
        assert "did not wake sound" in said(run, "restored" if has_failed else "start")


@pytest.mark.parametrize(
    ("first", "ram", "then", "why"),
    [
        ({"layout": "tp4"}, 1 << 40, {}, "started without vllm_service_standby"),
        (STANDBY, 50 << 30, {}, "of RAM"),
        (STANDBY, 1 << 40, {"extra_serve": {"gpu-memory-utilization": 0.97}}, "MiB of GPU 0"),
    ],
)
def test_without_room_it_stops_and_says_why(first, ram, then, why):
    with serving_blue(**first) as world:
        world[0].free_ram = ram
        run = world.pivot("green", **STANDBY, **then)
        assert (run.outcomes, set(engines(world))) == (["switched"], {"green"})
        assert why in said(run, "fit")


def test_a_sleeper_is_gone_after_a_boot_or_a_pivot_without_standby_or_its_own_death():
    endings = (
        lambda world: world.reboot(),
        lambda world: world.pivot("green", layout="tp4"),
        lambda world: world[0].kill(next(each for each in world[0].engines if each.is_asleep).unit.name),
    )
    for end in endings:
        with with_blue_asleep() as world:
            end(world)
            world.kernel.sleep(30)
            assert (set(engines(world)), world.serves) == ({"green"}, ["green"])
            assert world.rollback(rollback_to="blue").outcomes == ["switched"]


class Woken:
    prepare = staticmethod(able_to_sleep)

    def run(self, world):
        """A copy of a fleet has been booted, so its sleeper has to be made anew."""
        trap, world.on_effect = world.on_effect, None
        world.pivot("green", **STANDBY)
        world.on_effect = trap
        return world.rollback()


@pytest.mark.parametrize("mishap", ["killed job", "power cut", "cut controller", "gateway reload"])
@pytest.mark.parametrize("model", ["green", "nonsense"])
def test_a_switch_with_standby_survives_a_mishap_at_each_moment(model, mishap):
    endings = {world[0].serves for world, _run in at_each_moment(Switch(able_to_sleep, model, STANDBY), mishap)}
    assert endings <= {"blue", "green"}
    assert ("green" in endings) == (model == "green")


@pytest.mark.parametrize("mishap", ["killed job", "cut controller"])
def test_so_does_a_rollback_by_waking(mishap):
    assert {world[0].serves for world, _run in at_each_moment(Woken(), mishap)} == {"blue", "green"}
