"""What a workflow's later jobs make of the plan's and the stage's artifacts."""

import json

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import commits
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.spec import ServiceSpec
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import planning, workflow
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Command
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.run import Run
from support import builders, serving
from support.awx_jobs import Untrusted
from support.wheel_index import NEW, OLD

MODEL, DRAFT = "MiniMaxAI/MiniMax-M3-MXFP8", "Inferact/MiniMax-M3-EAGLE3"
NOW, THEN = "new tp1 (new)", "old tp1 (old)"
STAGED = {"a": {"before": THEN, "after": NOW}}


def through_awx(artifact):
    """As the next job's Ansible reads it."""
    return DataLoader().load(yaml.dump(artifact, Dumper=Untrusted))


def deployment(name, engine="/engines/kept", commit="c" * 40):
    release = builders.release(name, engine=builders.engine(engine), snapshots=builders.weights(MODEL, commit))
    return builders.deployment(release, id=name)


def known(*names):
    return builders.record(*map(deployment, names))


class Fleet:
    """Jobs on hosts with given records, against an index and a Hub that can move."""

    def __init__(self, index):
        self.index, self.head, self.endpoint = index, OLD, None
        self.usual = {"model": "minimax-m3", "speculative": "true", "index": index.url, "cache_dir": "/hub"}

    def move(self):
        self.head = self.index.nightly[""] = NEW

    def _specs(self, records, answers):
        wishes = {**self.usual, "engine": "", "revision": "", **answers}
        return wishes, {host: Wishes(wishes).spec(builders.observed(), each) for host, each in records.items()}

    def _pinned(self, specs):
        pinned = commits.pin(values.to_json(specs), endpoint=self.endpoint, token=None)
        return {host: ServiceSpec.from_json(each) for host, each in pinned.items()}

    def plan(self, records, **answers):
        asked, specs = self._specs(records, answers)
        pinned = self._pinned(specs)
        return through_awx({host: workflow.resolved(specs[host], asked, pinned[host]) for host in records})

    def ship(self, records, artifact, **answers):
        asked, specs = self._specs(records, answers)
        pinned = self._pinned({host: workflow.as_resolved(each, asked, artifact, host) for host, each in specs.items()})
        return [(each.engine.source, *(snapshot.commit for snapshot in each.snapshots)) for each in pinned.values()]


@pytest.fixture
def fleet(index):
    fleet = Fleet(index)
    with serving(lambda request: {"sha": fleet.head}) as fleet.endpoint:
        yield fleet


def test_the_nightly_the_model_and_the_draft_stay_where_the_plan_found_them(fleet):
    records, answers = {"a": known("old"), "b": known()}, {"engine": "nightly", "revision": "main"}
    artifact = fleet.plan(records, **answers)
    fleet.move()

    assert fleet.ship(records, artifact, **answers) == [(OLD, OLD, OLD)] * 2
    assert fleet.plan(records, **answers)["a"]["commits"] == {MODEL: NEW, DRAFT: NEW}


def test_unset_keeps_each_hosts_own_and_a_new_host_gets_the_plans_nightly(fleet):
    records = {"a": known("old"), "b": known()}
    artifact = fleet.plan(records, engine="", revision="")
    fleet.move()
    wanted = [("/engines/kept", "c" * 40, OLD), (OLD, OLD, OLD)]

    assert fleet.ship(records, artifact) == wanted
    records["b"] = builders.record(deployment("new", "/engines/of-the-nightly", OLD))  # it was the canary
    assert fleet.ship(records, artifact) == wanted


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ({"model": "minimax-m2.5", "speculative": ""}, "The plan was for minimax-m3 .* this job is for minimax-m2.5"),
        ({"speculative": "false"}, f"The plan was for .*{DRAFT}"),
        ({"engine": "0.35.0"}, "changed after the plan, in: engine[.]"),
        ({"revision": "v2"}, "in: revision[.]"),
        ({"layout": "tp4"}, "in: layout, serve[.]"),
        ({"env": {"A": "1"}}, "in: env[.]"),
        ({"bench": {"concurrency": []}}, "in: bench[.]"),
    ],
)
def test_a_job_that_asks_for_something_else_is_refused(fleet, answers, said):
    artifact = fleet.plan({"a": known()})
    with pytest.raises(Refusal, match=said):
        fleet.ship({"a": known()}, artifact, **answers)


@pytest.mark.parametrize(
    ("artifact", "said"),
    [({}, "no plan job has handed on"), ({"b": {}}, "a was not among"), ({"a": {"engine": OLD}}, "is not as a plan")],
)
def test_an_artifact_without_the_host_is_refused(fleet, artifact, said):
    with pytest.raises(Refusal, match=said):
        fleet.ship({"a": known()}, artifact)


def test_the_artifact_holds_no_value_of_the_environment(fleet):
    assert "private" not in json.dumps(fleet.plan({"a": known()}, env={"A": "private"}))


def test_a_job_after_the_canary_still_names_the_release_from_before_the_workflow():
    assert workflow.staged(known("old"), NOW, {}, "a") == STAGED["a"]
    assert workflow.staged(known("new", "old"), NOW, STAGED, "a") == STAGED["a"]


@pytest.mark.parametrize(
    ("serves", "gets", "said"), [("other", NOW, "changed outside this workflow"), ("old", "newer", "now gives newer")]
)
def test_a_host_or_a_release_that_changed_after_the_stage_is_refused(serves, gets, said):
    with pytest.raises(Refusal, match=said):
        workflow.staged(known(serves), gets, STAGED, "a")


@pytest.mark.parametrize("serves", [(), ("12345678",), ("01234567",)])
def test_a_new_host_and_an_id_of_digits_survive_the_way_to_the_next_job(serves):
    assert through_awx(["", "01234567"]) != ["", "01234567"]
    entry = workflow.staged(known(*serves), NOW, {}, "a")
    assert workflow.staged(known(*serves), NOW, through_awx({"a": entry}), "a") == entry


def undo(record, artifact=STAGED, drift=()):
    wants = {"workflow": True, "staged": artifact, "address": "127.0.0.1"}
    attempt = builders.attempt(seen=builders.service(record, drift=list(drift)), wants=wants, command=Command.ROLLBACK)
    return planning.plan_fleet(
        Run("a", {}, lambda _role: {"service": ""}, None, {"a": attempt}.get, {"all": ["a"]}, ["a"]), attempt
    )["a"]


def test_a_switched_host_goes_back_to_the_very_release_that_it_had():
    assert undo(known("new", "other", "old")).release == deployment("old").release


@pytest.mark.parametrize(
    ("record", "artifact", "why"),
    [
        (known("old", "older"), STAGED, "that it had before"),
        (known("new", "older"), {"a": {"before": NOW, "after": NOW}}, "that it had before"),
        (known(), {"a": {"before": "nothing", "after": NOW}}, "that it had before"),
        (known("other", "new", "old"), STAGED, "Something other"),
        (known("new", "removed"), {"a": {"before": "nothing", "after": NOW}}, "had no release"),
        (known("new", "old"), {"b": STAGED["a"]}, "no part of this workflow"),
    ],
)
def test_any_other_host_is_left_alone(record, artifact, why):
    decided = undo(record, artifact)
    assert (decided.release, decided.next, decided.outcome.value) == (None, "", "unchanged")
    assert why in decided.notes[0]


def test_a_host_whose_own_rollback_failed_is_not_called_unchanged():
    assert undo(known("old"), drift=["its unit is not running"]).outcome.value == "drifted"


@pytest.mark.parametrize(
    ("artifact", "said"), [({}, "no stage job"), ("a", "is not as a stage"), (STAGED, "no longer")]
)
def test_a_rollback_does_not_guess(artifact, said):
    decided = undo(known("new", "older"), artifact)
    assert (decided.outcome.value, decided.next) == ("refused", "")
    assert said in decided.notes[0]
