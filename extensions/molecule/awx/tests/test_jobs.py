"""One story, in order. `Controller.run` also searches each job's events, artifacts and output for the secrets."""

import json
import time

import pytest
from support import stored
from support.awx_jobs import KEY
from support.awx_rules import TEMPLATES, WORKFLOW
from support.wheel_index import OLD

from lab.client import ask, session
from lab.drive import gateway, lab, put, record, shell
from lab.hosts import Host

HOSTS = CANARY, OTHER = Host(51), Host(52)
SMALL, LARGE = "smollm2-135m", "smollm2-360m"
LOUD = "-vvv --diff"


@pytest.fixture(scope="module")
def staged():
    """The artifacts of a plan and a stage whose rollout was undone. They still hold, so later tests begin there."""
    return {}


@pytest.fixture(scope="module")
def first(awx):
    """The job that took the bare hosts to the small model."""
    return awx.launch("vLLM pivot", LOUD, model=SMALL)


def answering():
    client = session()
    client.headers["Authorization"] = f"Bearer {KEY}"
    return [ask(gateway(host), client).source for host in HOSTS]


def current(host):
    return record(host)["current"]


def shipped(host):
    release = current(host)["release"]
    return release["engine"]["source"], {each["repo"]: each["commit"] for each in release["snapshots"]}


def test_a_job_that_shows_a_secret_is_caught(awx):
    with pytest.raises(AssertionError, match="A secret is in"):
        awx.run(TEMPLATES["vLLM rollout stopped"], {"vllm_pivot_table": KEY})


def test_a_first_pivot_with_only_the_model_answered_uses_both_credentials(awx, first):
    job = first
    assert (job.succeeded, job.outcomes) == (True, ["switched"] * 2), job
    assert answering() == [SMALL] * 2
    assert ask(gateway(CANARY)).status == 401
    assert current(CANARY)["release"]["layout"] == "tp2"
    assert job.rows[CANARY.name]["points"][0]["tok_s_user"] > 0
    assert job.artifacts["vllm_pivot_table"].splitlines()[0] in job.stdout
    lost = stored.lost_keys("artifacts/status.json", awx.launch("vLLM status").artifacts)
    assert set(lost) <= {"/vllm_pivot_report/NAME/gates/smoke/drift"}  # a first release has nothing to drift from


def test_verify_and_sweep_publish_what_they_measured(awx):
    verify = awx.launch("vLLM verify", f"{LOUD} --limit={CANARY.name}")
    assert (verify.succeeded, verify.outcomes) == (True, ["verified"]), verify
    assert [point["concurrency"] for point in verify.rows[CANARY.name]["points"]] == [2]

    answers = {"model": SMALL, "sweep": "extensions/molecule/awx/tests/space.yml", "vllm_sweep_target": "10"}
    sweep = awx.launch("vLLM sweep", f"{LOUD} --limit={OTHER.name}", **answers)
    assert (sweep.succeeded, sweep.outcomes) == (True, ["swept"]), sweep
    assert [point["layout"] for point in sweep.artifacts["vllm_sweep_results"]["points"]] == ["tp2"]
    assert stored.lost_keys("artifacts/verify.json", verify.artifacts) == []
    assert stored.lost_keys("artifacts/sweep.json", sweep.artifacts) == []


@pytest.mark.journey
def test_what_was_planned_ships_although_the_nightly_and_the_branches_move(awx, supply, first):
    assert first.succeeded, first
    seen = {}

    def after(node):
        supply.move()
        seen[node] = answering()
        return True

    jobs = awx.rollout(after, LOUD, model=LARGE, engine="nightly", revision="main", speculative="true")

    assert [name for name, job in jobs.items() if job.succeeded] == ["plan", "stage", "canary", "fleet"], jobs
    assert (jobs["canary"].outcomes, jobs["fleet"].outcomes) == (["switched", "staged"], ["unchanged", "switched"])
    assert [seen[node] for node in ("stage", "canary", "fleet")] == [[SMALL, SMALL], [LARGE, SMALL], [LARGE, LARGE]]
    assert [shipped(host) for host in HOSTS] == [(OLD, {"lab/large": OLD, "lab/draft": OLD})] * 2
    table = jobs["plan"].artifacts["vllm_pivot_table"]
    assert f"will ship the engine {OLD}" in table
    assert "2xtp4" in table
    for name in ("plan", "stage"):
        assert stored.lost_keys(f"artifacts/{name}.json", jobs[name].artifacts) == []


def test_the_workflow_moves_and_returns_one_service_of_two(awx, first):
    assert awx.launch("vLLM pivot", service="other", model=SMALL, layout="tp2").outcomes == ["switched"] * 2
    before = [current(host) for host in HOSTS]

    jobs = awx.rollout(lambda node: node != "approve-fleet", service="other", model=SMALL, layout="tp1")

    assert (jobs["canary"].outcomes, jobs["rollback"].outcomes) == (["switched", "staged"], ["switched", "unchanged"])
    assert f"{SMALL} tp2" in jobs["rollback"].rows[CANARY.name]["services"]["other"]["serving"]
    assert [current(host) for host in HOSTS] == before
    removal = awx.run({**TEMPLATES["vLLM pivot"], "playbook": "playbooks/remove.yml"}, {"service": "other"})
    assert removal.outcomes == ["removed"] * 2


def test_a_failed_fleet_returns_the_canary_and_not_the_host_that_rolled_itself_back(awx, staged):
    before = [current(host) for host in HOSTS]
    seen = {}

    def after(node):
        seen[node] = shipped(CANARY), current(CANARY)["release"]["layout"]
        if node == "approve-fleet":
            shell(OTHER, f"for home in /opt/modelops-vllm/home/*/; do echo crash > $home/fault-{LARGE}; done")
        return True

    jobs = awx.rollout(after, model=LARGE, layout="tp4")
    staged.update({**jobs["plan"].artifacts, **jobs["stage"].artifacts})

    assert [name for name, job in jobs.items() if not job.succeeded] == ["fleet", "stopped"], jobs
    unanswered = (OLD, {"lab/large": OLD, "lab/draft": OLD})
    assert seen["canary"] == (unanswered, "tp4"), "the engine, the commit and the speculation are kept"
    assert jobs["fleet"].outcomes == ["unchanged", "rolled back"]
    assert jobs["rollback"].outcomes == ["switched", "unchanged"]
    assert [current(host)["id"] for host in HOSTS] == [each["id"] for each in before]
    assert current(OTHER)["since"] == before[1]["since"]
    assert answering() == [LARGE] * 2


def test_another_model_or_another_release_than_the_approved_one_is_refused(awx, staged):
    pivot, only = TEMPLATES["vLLM pivot"], f"--limit={CANARY.name}"
    given, before = {**staged, **WORKFLOW["extra_vars"], "model": LARGE, "layout": "tp4"}, current(CANARY)["id"]

    model = awx.run(pivot, {**given, "model": SMALL}, only)
    assert not model.succeeded
    assert f"The plan was for {LARGE} (lab/draft, lab/large)" in " ".join(model.stdout.split()), model

    other = {CANARY.name: {**staged["vllm_pivot_staged"][CANARY.name], "after": "another"}}
    release = awx.run(pivot, {**given, "vllm_pivot_staged": other}, only)
    assert (release.succeeded, release.outcomes) == (False, ["failed"]), release
    assert "The workflow staged another" in release.artifacts["vllm_pivot_table"]
    assert current(CANARY)["id"] == before


def test_a_denial_returns_the_canary_despite_a_dead_jobs_lock_and_a_lost_host(awx, staged):
    before = current(CANARY)["id"]

    def after(node):
        if node != "approve-fleet":
            return True
        assert current(CANARY)["id"] != before
        lab("down", OTHER)
        lease = {"token": "dead", "owner": "a killed job", "seconds": 15, "renewed": time.monotonic()}
        put(CANARY, "/run/modelops-vllm/lease.json", json.dumps(lease))
        return False

    jobs = awx.rollout(after, begin_at="canary", inherited=staged, model=LARGE, layout="tp4")

    assert list(jobs) == ["canary", "rollback"], jobs
    assert (jobs["rollback"].succeeded, jobs["rollback"].outcomes) == (False, ["switched", "lost"]), jobs["rollback"]
    assert current(CANARY)["id"] == before


def test_the_other_templates(awx):
    only = f"{LOUD} --limit={CANARY.name}"
    rollback = awx.launch("vLLM rollback", only)
    assert (rollback.succeeded, rollback.outcomes) == (True, ["unchanged"]), "the last rollout is undone already"
    rollback = awx.launch("vLLM rollback", only, vllm_pivot_rollback_to=record(CANARY)["history"][0]["id"])
    assert (rollback.succeeded, rollback.outcomes) == (True, ["switched"]), rollback

    # AWX does not let this answer be empty, and the playbook bears it all the same.
    prune = awx.run(TEMPLATES["vLLM prune"], {"vllm_pivot_prune_keep": ""}, only)
    assert (prune.succeeded, prune.outcomes) == (True, ["unchanged"]), prune
    kept = shell(CANARY, "ls -d /opt/modelops-vllm/hub/*/snapshots/* | grep -o 'draft\\|large\\|small'")
    assert kept.split() == ["draft", "large", "small", "small"], "the last other model and a removed service's stay too"

    status = awx.launch("vLLM status", only)
    assert status.rows[CANARY.name]["serving"].startswith(f"{LARGE} tp4"), status


def test_a_plan_takes_named_hardware_and_in_a_workflow_a_cpu_host(awx):
    named = awx.launch("vLLM plan", LOUD, model=SMALL, hardware="8x-b300")
    assert (named.succeeded, named.outcomes) == (True, ["planned"]), named

    shell(CANARY, "rm /usr/local/bin/nvidia-smi")
    given = {**WORKFLOW["extra_vars"], "model": SMALL, "hardware": "", "vllm_host_require_gpus": False}

    plan = awx.run(TEMPLATES["vLLM plan"], given, f"--limit={CANARY.name}")

    assert (plan.succeeded, list(plan.artifacts["vllm_pivot_resolved"])) == (True, [CANARY.name]), plan
