"""The rollout's policy: who is staged, who switches and when, and each host's outcome."""

from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import Rollout
from ansible_collections.modelops.vllm.plugins.module_utils._spec.group import Group, Node
from ansible_collections.modelops.vllm.plugins.module_utils._spec.observed import Health
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.plan import Action, Plan
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import policy
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Command, Outcome, Place
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.policy import Move, Turn
from support import builders

OLD = builders.record("old")
TROUBLE = ["refused", "failed", "rolled back", "ROLLBACK FAILED", "not answering", "exposed", "differs", "lost"]


def fleet_of(outcomes, **wants):
    """The hosts a, b, c and so on. Each served `old` when the run began, and is to serve `new`."""
    return {
        host: builders.attempt(host, Outcome(outcome), OLD, wants, release=builders.release("new"))
        for host, outcome in zip("abcdefghij", outcomes)
    }


def switching(fleet, batch=()):
    return "".join(host for host, each in fleet.items() if policy.in_batch(each, fleet, batch) == Move.SWITCH)


def spec(name, leader=""):
    found = Wishes({"model": f"a/{name}"}).spec(builders.observed(), builders.record())
    return replace(found, engine=replace(found.engine, leader=leader))


@pytest.mark.parametrize(
    ("outcomes", "sizes", "batches"),
    [
        (["staged"] * 10, ["1", "2", "4"], "a bc defg hij"),
        (["staged"] * 4, ["1"], "a b c d"),
        (["staged"] * 7, ["1", "50%"], "a bcd efg"),
        (["staged"] * 2, ["10%"], "a b"),
        (["staged"] * 2, ["5"], "ab"),
        (["unchanged", "updated", "staged", "unchanged", "staged", "staged"], ["1", "2"], "c ef"),
        (["unchanged", "failed"], ["1"], ""),
    ],
)
def test_batches_hold_only_the_hosts_that_will_change(outcomes, sizes, batches):
    assert " ".join(map("".join, policy.batches(fleet_of(outcomes, batches=sizes), Turn.BATCH))) == batches


def test_workers_come_together_after_the_batches_and_count_towards_no_limit():
    fleet = fleet_of(["staged"] * 4, max_hosts=1)
    fleet |= {"a": replace(fleet["a"], place=Place(head="c")), "b": replace(fleet["b"], place=Place(former_head="c"))}
    assert (policy.batches(fleet, Turn.BATCH), policy.batches(fleet, Turn.WORKERS)) == ([["c"], ["d"]], [["a", "b"]])
    assert switching(fleet) == "c"


@pytest.mark.parametrize(
    ("outcomes", "max_hosts", "due"),
    [
        (["staged", "staged", "staged"], 0, "abc"),
        (["staged", "staged", "staged"], 2, "ab"),
        (["unchanged", "staged", "staged"], 1, "b"),
        (["updated", "staged", "staged"], 1, "b"),
        (["unchanged", "switching", "staged"], 1, ""),
        (["unchanged", "switched", "staged"], 1, ""),
        (["unchanged", "would switch", "staged"], 1, ""),
        (["switched", "staged", "staged"], 2, "b"),
    ],
)
def test_max_hosts_counts_the_first_hosts_with_something_to_switch_to_throughout(outcomes, max_hosts, due):
    assert switching(fleet_of(outcomes, max_hosts=max_hosts), batch="abc") == due


@pytest.mark.parametrize("outcome", [each.value for each in Outcome])
def test_any_trouble_and_nothing_else_stops_the_other_hosts(outcome):
    fleet, is_trouble = fleet_of([outcome, "staged"]), outcome in (*TROUBLE, "switching")
    assert (policy.blocking_hosts(fleet, ["b"]), "b" in switching(fleet, ["b"])) == (["a"] * is_trouble, not is_trouble)


def test_a_host_lost_in_an_earlier_batch_stops_the_rollout():
    assert policy.blocking_hosts(fleet_of(["switching", "switching", "lost", "staged"]), ["b", "d"]) == ["a", "c"]


def test_a_host_that_was_given_up_stops_no_other():
    fleet = fleet_of(["lost", "staged"])
    assert switching({**fleet, "b": replace(fleet["b"], given_up=["a"])}) == "b"


def test_one_refusal_leaves_the_others_not_started():
    fleet = fleet_of(["lost", "lost", "lost"])
    fleet |= {"a": fleet["a"].ends(Outcome.REFUSED, "No."), "b": fleet["b"].ends(Outcome.LOST, "Out of reach.")}
    assert [each.outcome.value for each in policy.refuse_all(fleet).values()] == ["refused", "lost", "not started"]


@pytest.mark.parametrize(
    ("last", "take_back", "first", "going"),
    [
        ("rolled back", True, {}, [["a"], ["b"]]),
        ("rolled back", False, {}, []),
        ("switched", True, {}, []),
        ("lost", True, {"release": builders.release("old")}, [["b"]]),
        ("lost", True, {"seen": builders.attempt().seen}, [["b"]]),
    ],
    ids=["asked", "not asked", "no trouble", "after a repair", "after a first pivot"],
)
def test_who_is_taken_back(last, take_back, first, going):
    fleet = fleet_of(["switched", "switched", last], take_back=take_back)
    assert policy.batches({**fleet, "a": replace(fleet["a"], **first)}, Turn.TAKE_BACK) == going


@pytest.mark.parametrize("action", Action)
def test_only_a_host_with_something_to_do_is_staged(action):
    fleet = builders.fleet(builders.attempt("a"), builders.attempt("b", plan=Plan(action)))
    assert policy.to_stage(fleet) == (set() if action == Action.NONE else {"b"})


def test_a_host_brings_its_group_along_and_its_leader_only_if_it_lacks_that_ones_engine():
    pair = Place(Group("pair", (Node("b", "10.0.0.1", "ib0"), Node("c", "10.0.0.2", "ib0")), 0, 29501))
    fleet = builders.fleet(
        builders.attempt("a", seen=OLD, spec=spec("old", leader="a")),
        builders.attempt("b", seen=OLD, spec=spec("old", leader="a"), place=pair),
        builders.attempt("c", seen=OLD, place=pair, plan=Plan(Action.REPAIR)),
        builders.attempt("d", seen=OLD, spec=spec("old", leader="a")),
    )
    assert policy.to_stage(fleet) == {"b", "c"}
    bare = builders.attempt("e", spec=spec("old", leader="a"), plan=Plan(Action.CREATE))
    assert policy.to_stage({**fleet, "e": bare}) == {"a", "b", "c", "e"}


@pytest.mark.parametrize(
    ("model", "canary", "is_undo", "name"),
    [
        ("new", Action.NONE, False, "stopped"),
        ("newer", Action.NONE, False, "fresh"),
        ("new", Action.SWITCH, False, "fresh"),
        ("new", Action.NONE, True, "fresh"),
    ],
)
def test_a_run_that_brings_the_rest_level_goes_on_with_the_last_rollout(model, canary, is_undo, name):
    ahead = builders.record(builders.deployment("new", rollout=Rollout("stopped", "1")), "old")
    fleet = builders.fleet(
        builders.attempt("a", seen=ahead, spec=spec("new"), plan=Plan(canary)),
        builders.attempt("b", seen=OLD, spec=spec(model), plan=Plan(Action.SWITCH)),
    )
    assert policy.rollout_of(fleet, Rollout("fresh", "2", is_undo)) == Rollout(name, "2", is_undo)


@pytest.mark.parametrize(
    ("up_to_date", "updates", "check_mode", "outcome", "notes"),
    [
        (True, [], False, "unchanged", []),
        (True, ["the gateway's key"], False, "updated", ["updated: the gateway's key"]),
        (True, ["the gateway's key"], True, "would update", ["would update: the gateway's key"]),
        (False, ["the smoke gate's settings", "the gateway's key"], False, "staged", ["updated: the gateway's key"]),
    ],
)
def test_the_row_says_what_staging_updated(up_to_date, updates, check_mode, outcome, notes):
    attempt = builders.attempt(plan=Plan(updates=updates), staged={"id": "1", "up_to_date": up_to_date})
    found = policy.staged_outcome(attempt, {"a": attempt}, check_mode=check_mode)
    assert (found.outcome.value, found.notes) == (outcome, notes)


@pytest.mark.parametrize(
    ("restore", "candidate", "outcome"),
    [
        ({"id": "old"}, "new", "rolled back"),
        ({"id": "old"}, "old", "rolled back"),
        ({"id": ""}, None, "rolled back"),
        ({"id": "new"}, "new", "switched"),
        ({"failed": True}, "new", "ROLLBACK FAILED"),
        (None, None, "failed"),
    ],
)
def test_the_outcome_of_a_failed_switch_goes_by_what_the_host_serves(restore, candidate, outcome):
    attempt = builders.attempt(serving_id="old", started={"id": candidate} if candidate else {})
    assert policy.restored_outcome(attempt, restore).value == outcome


@pytest.mark.parametrize(
    ("head", "others", "move"),
    [("switched", "unchanged", Move.SWITCH), ("staged", "unchanged", Move.STAY), ("switched", "failed", Move.STAY)],
)
def test_a_worker_leaves_its_group_only_after_its_head(head, others, move):
    fleet = fleet_of([head, "staged", others])
    assert policy.after_head(replace(fleet["b"], place=Place(former_head="a")), fleet, ["b"]) == move


@pytest.mark.parametrize(
    ("service", "host", "reasons", "lenient", "strict"),
    [
        ({}, {}, [], "recorded", "recorded"),
        ({"units": {"u": Health.BUSY}}, {}, [], "recorded", "recorded"),
        ({}, {}, ["another key"], "recorded", "differs"),
        ({"drift": ["edited"]}, {}, ["edited"], "drifted", "differs"),
        ({"overrides": ["a drop-in"]}, {}, ["a drop-in"], "drifted", "differs"),
        ({"units": {"u": Health.ANSWERS, "v": Health.HUNG}}, {}, ["hangs"], "not answering", "not answering"),
        ({"units": {"u": Health.DOWN}}, {}, ["down"], "not answering", "not answering"),
        ({"units": {"u": Health.LOADING}}, {}, ["loading"], "not answering", "not answering"),
        ({"routes": []}, {}, ["no route"], "not answering", "not answering"),
        ({"units": {"u": Health.DOWN}}, {"switching": True}, ["down"], "in a switch", "differs"),
        ({"is_exposed": True}, {"switching": True}, [], "exposed", "exposed"),
        ({"record": builders.record(), "units": {}, "routes": []}, {}, [], "recorded", "recorded"),
    ],
)
def test_the_outcome_of_a_status(service, host, reasons, lenient, strict):
    seen = builders.observed(builders.service(OLD, **service), **host)
    attempts = (builders.attempt(seen=seen, wants={"strict": it}, plan=Plan(reasons=reasons)) for it in (False, True))
    assert [policy.status_outcome(each).value for each in attempts] == [lenient, strict]


@pytest.mark.parametrize(
    ("outcome", "reasons", "strict"),
    [
        ("unchanged", [], "unchanged"),
        ("unchanged", ["an older template"], "differs"),
        ("would switch", [], "differs"),
        ("would update", [], "differs"),
        ("staged", [], "differs"),
        ("failed", ["another model"], "failed"),
    ],
)
def test_only_a_strict_check_fails_on_a_difference(outcome, reasons, strict):
    attempts = (
        builders.attempt("a", Outcome(outcome), wants={"strict": it}, plan=Plan(reasons=reasons))
        for it in (False, True)
    )
    assert [policy.final_outcome(each, check_mode=True).outcome.value for each in attempts] == [outcome, strict]


@pytest.mark.parametrize(("check_mode", "outcome"), [(False, "unchanged"), (True, "planned")])
def test_a_host_that_a_sweep_never_used_is_in_no_trouble(check_mode, outcome):
    attempt = builders.attempt(outcome=Outcome.LOST, command=Command.SWEEP, next="stage")
    assert policy.final_outcome(attempt, check_mode=check_mode).outcome.value == outcome
