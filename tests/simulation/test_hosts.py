"""What a pivot and a status make of a host that is not as it was left, or that is asked to move."""

import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths

from simulation.old_host import FOLDER, upgraded_world
from simulation.switches import serving_blue
from simulation.world import World


@pytest.fixture
def world():
    with serving_blue() as world:
        yield world


def boot_with(world, fault):
    world[0].next_fault = fault
    world[0].power_cycle()
    world.kernel.sleep(20)


def test_a_killed_process_has_no_effect_on_its_way_out():
    with World() as world:
        disk = world[0].disk

        def work():
            try:
                disk.write(paths.JOB, "first")
                world.kernel.sleep(10)
            finally:
                disk.write(paths.JOB, "last")

        process = world[0].start("doomed", work)
        world.kernel.sleep(1)
        process.kill()
        world.kernel.sleep(20)
        assert disk.read(paths.JOB) == "first"


def test_a_first_pivot_that_fails_serves_nothing():
    with World() as world:
        assert world.pivot("nonsense").outcomes == ["rolled back"]
        assert (world.serves, world.runs) == ([""], [[]])


@pytest.mark.parametrize("layout", ["tp2", "tp4"])
@pytest.mark.parametrize("model", ["nonsense", "crash", "stall"])
def test_a_failed_gate_brings_the_old_release_back(world, model, layout):
    runs = world.runs
    assert world.pivot(model, layout=layout).outcomes == ["rolled back"]
    assert world.serves == ["blue"]
    assert (world.runs == runs) == (layout == "tp2")


@pytest.mark.parametrize("fault", ["hang", "stall"])
def test_an_engine_that_hangs_from_boot_fails_the_status_and_is_repaired(world, fault):
    boot_with(world, fault)
    assert world.status().outcomes == ["not answering"]
    playbook = world.pivot("blue")
    assert (playbook.plans["h1"].action.value, playbook.outcomes) == ("repair", ["switched"]), playbook
    assert world.status().outcomes == ["recorded"]


@pytest.mark.parametrize("fault", ["busy", "slow"])
def test_an_engine_that_is_busy_or_still_loading_is_not_restarted(world, fault):
    boot_with(world, fault)
    runs = world.runs
    playbook = world.pivot("blue")
    assert playbook.outcomes == ["unchanged" if fault == "busy" else "switched"], playbook
    assert (world.serves, world.runs) == (["blue"], runs)


@pytest.mark.parametrize("fault", ["hang", "busy"])
def test_the_watchdog_restarts_only_an_engine_that_hangs(world, fault):
    runs, world[0].engines[0].fault = world.runs, fault
    world.kernel.sleep(400)
    assert world.serves == ["blue"]
    assert (world.runs == runs) == (fault == "busy")


@pytest.mark.parametrize(
    ("move", "place"),
    [
        ({"gpus": [2, 3]}, ([2, 3], ("127.0.0.1", 18101))),
        ({"first_port": 19000, "side_by_side": False}, ([0, 1], ("127.0.0.1", 19000))),
        ({"address": "127.0.0.2", "side_by_side": False}, ([0, 1], ("127.0.0.2", 18101))),
    ],
)
def test_another_place_gets_a_new_unit_and_port_through_the_gates(world, move, place):
    (old,) = world[0].heard
    world[0].next_fault = "nonsense"
    assert world.pivot("blue", **move).outcomes == ["rolled back"]
    assert world[0].heard[0].identity == old.identity
    assert world.pivot("blue", **move).outcomes == ["switched"]
    (new,) = world[0].heard
    assert (new.gpus, new.at) == place
    assert new.unit.name != old.unit.name
    assert world.pivot("blue", **move).plans["h1"].action.value == "none"


def test_the_gates_settings_reach_the_record_without_a_restart(world):
    runs, settings = world.runs, {"smoke": {"timeout": 77}, "bench": {"min_tok_s_user": 5}}
    assert world.pivot("blue", **settings).outcomes == ["updated"]
    release = world[0].store.stored().current.release
    assert (release.smoke["timeout"], release.bench["min_tok_s_user"], world.runs) == (77, 5, runs)
    assert world.pivot("blue", **settings).plans["h1"].action.value == "none"


@pytest.mark.parametrize("is_lost", [True, False])
def test_a_lost_or_aged_record_is_put_right(world, is_lost):
    disk = world[0].disk
    backup = disk.read(paths.RECORD)
    world.pivot("green")
    runs = world.runs
    if is_lost:
        disk.remove(paths.RECORD)
    else:
        disk.write(paths.RECORD, backup)
    assert world.status().outcomes == ["drifted"]
    assert world.pivot("nonsense").outcomes == ["rolled back"]
    assert (world[0].store.stored().current.release.name, world.runs) == ("green", runs)


def test_a_host_without_its_record_and_the_copy_is_left_serving(world):
    runs = world.runs
    for path in (paths.RECORD, paths.RECORD_COPY):
        world[0].disk.remove(path)
    playbook = world.pivot("green")
    assert playbook.outcomes == ["failed"]
    assert "It was left as it is." in playbook.attempts["h1"].notes[0]
    assert (world.serves, world.runs) == (["blue"], runs)
    world.reboot()
    assert world.serves == ["blue"]


def test_a_changed_engine_is_heard_only_after_a_pivot_has_gated_it(world):
    world[0].rebuild_engine()
    assert world.status().outcomes == ["drifted"]
    world.reboot()
    assert world.serves == [""]
    assert world.pivot("blue").outcomes == ["switched"]
    assert world.serves == ["blue"]


def test_a_host_of_format_1_migrates_without_a_restart_rolls_back_and_switches(tmp_path):
    old = json.loads((FOLDER / "record.json").read_text())
    release = old["current"]["release"]
    profile = {"repo": release["snapshots"][0]["repo"], "serve": {"hf-overrides": release["serve"]["hf-overrides"]}}
    (tmp_path / "green.yml").write_text(json.dumps({**profile, "bench": release["bench"]}))
    with upgraded_world() as world:
        runs, disk = world.runs, world[0].disk
        assert world.status().outcomes == ["recorded"]
        playbook = world.play("pivot", model=str(tmp_path / "green.yml"), layout="2xtp4", revision="")
        assert playbook.outcomes == ["updated"], playbook
        assert (disk.read_json(paths.RECORD)["format"], world.runs) == (2, runs)
        assert world[0].store.current().reference["texts"] != old["current"]["reference"]["texts"]
        assert [each.id for each in world[0].store.load().served] == [old["current"]["id"], old["history"][0]["id"]]
        assert world.rollback().outcomes == ["switched"]
        assert (world.serves, world[0].store.current().id) == (["blue"], old["history"][0]["id"])
        assert world.pivot("red").outcomes == ["switched"]
        assert world.serves == ["red"]
