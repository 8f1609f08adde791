"""Whole rollouts. operations.py says what is required of each."""

import pytest

from simulation.operations import Fleet, Pivot, Regroup, Rollback, play_out
from simulation.search import search
from simulation.switches import group_serving_blue
from simulation.world import World


def test_random_fleets_keep_the_promise():
    assert len(search(17, sequences=12, longest=5, shrink=False)) == 12


def test_the_canary_is_a_host_that_changes_and_its_failure_stops_the_rest():
    with World(3) as world:
        world.pivot("blue")
        world.pivot("green", limit=["h1"])
        world[1].faults["green"] = "nonsense"
        playbook = world.pivot("green")
        assert (playbook.batches, playbook.outcomes) == ([["h2"], []], ["unchanged", "rolled back", "staged"])
        assert world.serves == ["green", "blue", "blue"]


def test_a_rollback_undoes_only_a_stopped_rollout_in_mixed_layouts_and_only_once():
    with World(3) as world:
        world.set("h2", layout="tp4")
        world.set("h3", layout="2xtp2")
        world.pivot("blue")
        world.pivot("green")
        world.pivot("red", max_hosts=1)
        assert world.rollback().outcomes == ["switched", "unchanged", "unchanged"]
        runs = world.runs
        assert world.rollback().outcomes == ["unchanged"] * 3
        assert (world.serves, world.runs) == (["green"] * 3, runs)


def test_a_worker_that_cannot_write_its_record_is_reported_and_catches_up_later():
    with group_serving_blue() as world:

        def fill_before_the_commit(effect):
            world[1].disk.is_full |= effect.what == "call vllm_switch commit"

        world.on_effect = fill_before_the_commit
        assert world.pivot("green").outcomes == ["switched", "failed"]
        assert world[1].store.current().release.name == "green"


@pytest.mark.parametrize(
    ("fleet", "operations"),
    [
        (Fleet(("tp2", "tp4")), [Pivot("green", max_hosts=1), Pivot("green"), Rollback()]),
        (Fleet(("tp2", "tp4", "tp2"), picky=1), [Pivot("green", take_back=True), Rollback()]),
        (Fleet(("tp2", "tp2")), [Regroup(), Pivot("nonsense"), Pivot("green"), Rollback()]),
    ],
)
def test_a_chosen_sequence_keeps_the_promise(fleet, operations):
    play_out(fleet, operations)
