"""A start runs its gates on the host, and goes on to the commit only while its controller is there."""

from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._switch import jobs
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import gating

from simulation.switches import serving_blue

GATES = ("smoke", "bench", "smoke again")


def statuses(gates):
    return [gates[name][0]["status"] if gates.get(name) else "not run" for name in GATES]


def watched(world):
    """Each effect from now on, with what the host's job said last."""
    seen = []

    def note(effect):
        job = jobs.last(world[0].host)
        seen.append((effect.what, job.events[-1].text if job and job.events else ""))

    world.on_effect = note
    return seen


@pytest.mark.parametrize(
    ("fault", "expected", "failed"),
    [
        ("nonsense", ["fail", "not run", "not run"], "smoke"),
        ("sluggish", ["pass", "fail", "not run"], "bench"),
        ("spoilt by load", ["pass", "pass", "fail"], "smoke again"),
    ],
)
def test_the_first_gate_that_fails_is_the_last_and_is_named(fault, expected, failed):
    with serving_blue() as world:
        world[0].faults["green"] = fault
        (attempt,) = world.pivot("green", layout="tp4").attempts.values()

        assert (attempt.outcome.value, world[0].serves, statuses(attempt.gates)) == ("rolled back", "blue", expected)
        assert f"The gate '{failed}' failed: " in attempt.notes[-1]


def test_a_healthy_release_is_committed_by_its_start_with_all_its_gates_on_record():
    with serving_blue() as world:
        seen = watched(world)
        (attempt,) = world.pivot("green", layout="tp4").attempts.values()

        assert (attempt.outcome.value, statuses(attempt.gates)) == ("switched", ["pass"] * 3)
        assert world[0].store.current().gates == attempt.row["gates"]
        assert sum(f"start {jobs.UNIT}" in what for what, _said in seen) == 1


def test_a_start_leaves_the_commit_to_a_controller_that_has_a_gate_of_its_own(monkeypatch):
    with serving_blue() as world:
        orders = gating.orders
        monkeypatch.setattr(gating, "orders", lambda *given: replace(orders(*given), may_commit=False))
        seen = watched(world)

        assert world.pivot("green", layout="tp4").outcomes == ["switched"]
        effects = [what for what, _said in seen]
        assert effects.index("call vllm_switch commit") < effects.index(
            f"write {paths.RECORD_COPY}", effects.index("pass the smoke gate")
        )


def test_a_release_that_passes_after_its_controller_has_gone_is_not_committed():
    with serving_blue() as world:
        world[0].bench_seconds = 3
        world.on_effect = lambda effect: world.controller.kill() if effect.what == "pass the smoke gate" else None
        world.pivot("green", layout="tp4")

        assert (world[0].serves, world[0].store.load().last_rollback["reason"]) == ("blue", jobs.ABANDONED)


def test_a_long_bench_is_not_disturbed_by_polls_and_keeps_its_lease():
    with serving_blue() as world:
        world[0].bench_seconds = 6 * jobs.LONGEST_POLL
        seen = watched(world)

        assert world.pivot("green", layout="tp4").outcomes == ["switched"]
        assert seen.count(("call vllm_switch start", "benchmarking it")) == 1


def test_a_connection_that_drops_during_the_gates_fails_none():
    with serving_blue() as world:
        cuts = []

        def cut(effect):
            if effect.what == "pass the smoke gate":
                cuts.append(world[0].drop_connection())

        world.on_effect = cut

        assert (world.pivot("green", layout="tp4").outcomes, cuts) == (["switched"], [1])
