"""What is made of the gates' results. Ansible never clears a register, so some may be left from an earlier try."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.checks import check
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import gating
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Command
from support import builders

SKIPPED = {"skipped": True}


def looped(*statuses, points=()):
    return {"results": [{"checks": [check("x", status, "")], "points": list(points)} for status in statuses]}


def shown(attempt):
    return {name: [each["status"] for each in checks] for name, checks in attempt.gates.items()}


@pytest.mark.parametrize(
    ("results", "gates", "points"),
    [
        (
            [looped("pass", "warn"), looped("pass", points=[1]), looped("pass")],
            {"smoke": ["pass", "warn"], "bench": ["pass"], "smoke again": ["pass"]},
            [1],
        ),
        ([looped("pass", "fail"), looped("pass", points=[1]), looped("pass")], {"smoke": ["pass", "fail"]}, []),
        ([looped("pass"), looped("fail", points=[1]), looped("pass")], {"smoke": ["pass"], "bench": ["fail"]}, [1]),
        ([looped("pass"), SKIPPED, {}], {"smoke": ["pass"], "bench": [], "smoke again": []}, []),
        ([{"failed": True, "msg": "MODULE FAILURE"}, looped("pass"), {}], {"smoke": ["fail"]}, []),
        (
            [looped("pass"), {"results": [{"unreachable": True}]}, looped("pass")],
            {"smoke": ["pass"], "bench": ["fail"]},
            [],
        ),
    ],
    ids=["all pass", "smoke fails", "bench fails", "no bench", "a crash", "a lost host"],
)
def test_results_count_up_to_the_first_failure(results, gates, points):
    before = builders.attempt(gated={"urls": ["u"]}, gates={"start": [check("x", "pass", "")]}, figures={"points": [0]})
    after = gating.with_results(before, results)
    assert (shown(after), after.figures["points"]) == ({"start": ["pass"], **gates}, points)


def test_a_release_that_never_started_gets_no_earlier_results():
    before = builders.attempt()
    assert gating.with_results(before, [looped("pass")] * 3) == before


@pytest.mark.parametrize(
    ("fields", "baseline"), [({}, ["ours"]), ({"command": Command.ROLLBACK}, []), ({"is_taking_back": True}, [])]
)
def test_the_baseline_is_the_same_models_last_and_never_holds_up_a_way_back(fields, baseline):
    other = builders.deployment(builders.release("other", snapshots=builders.weights("x/y")), points=["theirs"])
    known = builders.record(other, "unmeasured", builders.deployment("old", points=["ours"]))
    attempt, release = builders.attempt(seen=known, **fields), builders.release(bench={"concurrency": [1]})
    assert gating.orders(attempt, release, {}).baseline == baseline
    assert gating.of_release(attempt, release, {"urls": ["u"], "gpus": [[0]]})["bench"][0]["baseline"] == baseline


@pytest.mark.parametrize(("exam", "may_commit"), [({}, True), ({"release_id": "new"}, False)])
def test_a_host_does_not_commit_by_itself_before_the_quality_gate(exam, may_commit):
    assert gating.orders(builders.attempt(exam=exam), builders.release(), {}).may_commit == may_commit
