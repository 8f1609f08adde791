"""The record, the lease, the commit's own checks and the watchdog's judgement."""

import itertools
import json
import time

import pytest
import stored
from ansible_collections.modelops.vllm.plugins.module_utils._checks import check
from ansible_collections.modelops.vllm.plugins.module_utils._endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._release import lease, reconcile, record, watchdog
from ansible_collections.modelops.vllm.plugins.module_utils._release.control import Pivot
from ansible_collections.modelops.vllm.plugins.plugin_utils import _rollout, _table
from support import CHECKOUT, serving

PASSED = [check("x", "pass", "")]


pytestmark = pytest.mark.usefixtures("host_paths")
RELEASE = stored.load("record.json")["current"]["release"]


def deployment(name):
    replicas = [{"unit": name, "port": 1, "text": name}]
    return {"id": f"id-{name}", "release": {**RELEASE, "name": name}, "replicas": replicas, "since": None}


def known(current, *history):
    return {"current": deployment(current), "history": [deployment(name) for name in history]}


def test_the_history_is_newest_first_without_repeats():
    for name in "abab":
        record.commit(deployment(name))
    assert known("b", "a").items() <= record.load().items()


def test_a_record_of_format_1_opens_whole():
    text = (CHECKOUT / "tests/fixtures/record-format-1.json").read_text()
    paths.RECORD.write_text(text)
    loaded = record.load()
    assert loaded == json.loads(text)
    assert [record.identify(each["release"]) for each in (loaded["current"], *loaded["history"])] == [
        each["id"] for each in (loaded["current"], *loaded["history"])
    ]


@pytest.mark.parametrize(
    ("text", "said"), [("{", "is damaged"), ("[]", "is damaged"), ('{"format": 2}', "has format 2")]
)
def test_a_record_that_cannot_be_read_is_never_overwritten(text, said):
    paths.RECORD.write_text(text)
    with pytest.raises(Refusal, match=said):
        record.commit(deployment("a"))
    assert paths.RECORD.read_text() == text


def test_a_lock_is_refused_until_it_expires_and_only_its_holder_renews_it(monkeypatch):
    now = time.monotonic()
    Pivot("first", owner="job 7", revert_after=60).lock()
    monkeypatch.setattr(time, "monotonic", lambda: now + 50)
    lease.renew("first")
    monkeypatch.setattr(time, "monotonic", lambda: now + 100)
    lease.renew("second")
    Pivot("second").unlock()
    with pytest.raises(Refusal, match="job 7"):
        Pivot("second").lock()
    monkeypatch.setattr(time, "monotonic", lambda: now + 111)
    Pivot("second").lock()
    assert lease.live()["token"] == "second"


def test_a_pivot_that_was_planned_against_another_release_does_not_start(monkeypatch):
    monkeypatch.setattr(reconcile, "mend", list)
    record.commit(deployment("b"))
    with pytest.raises(Refusal, match="changed while this pivot waited"):
        Pivot("late").start({}, replaces="id-a")


@pytest.mark.parametrize(
    ("gates", "said"),
    [
        ({"start": PASSED}, "smoke gate has not passed"),
        ({"start": PASSED, "smoke": [check("x", "skipped", "")]}, "smoke gate has not passed"),
        ({"start": PASSED, "smoke": PASSED, "bench": [check("task", "fail", "unreachable")]}, "A gate failed"),
        ({"start": PASSED, "smoke": PASSED}, "no longer holds"),
    ],
)
def test_the_host_commits_only_its_own_candidate_after_passed_gates(gates, said):
    with pytest.raises(Refusal, match=said):
        Pivot("mine").commit(gates, [])
    assert record.load()["current"] is None


@pytest.mark.parametrize(
    ("counter", "generates", "is_alive"),
    [(itertools.count(), False, True), (itertools.repeat(5), True, True), (itertools.repeat(5), False, False)],
    ids=["busy", "idle", "hung"],
)
def test_the_watchdog_tells_a_busy_or_idle_engine_from_a_hung_one(counter, generates, is_alive):
    def answer(request):
        if request.route == "/metrics":
            return f"vllm:kv_cache_usage_perc {next(counter)}\n".encode()
        time.sleep(0 if generates else 2)
        return {"choices": [{}]}

    with serving(answer) as url:
        first = watchdog.observe(Endpoint(url), "run", None, patience=1)
        second = watchdog.observe(Endpoint(url), "run", first, patience=1)
    assert (second["alive_at"] > first["alive_at"]) == is_alive


def test_the_watchdog_leaves_a_starting_engine_alone():
    with serving(lambda _: (503, b"")) as url:
        assert watchdog.observe(Endpoint(url), "new run", {"invocation": "old run"}, patience=1) is None


def test_a_rollback_leaves_the_hosts_that_a_rollout_never_reached():
    targets = _rollout.rollback_targets({"canary": known("c", "b", "a"), "other": known("b", "a")})
    assert {host: each["id"] for host, each in targets.items()} == {"canary": "id-b", "other": "id-b"}
    assert _rollout.rollback_targets({"h": known("c", "b", "a")}, "a")["h"]["id"] == "id-a"


@pytest.mark.parametrize(("name", "said"), [("", "no earlier release"), ("z", "no release 'z'")])
def test_a_rollback_to_nothing_is_refused(name, said):
    with pytest.raises(Refusal, match=said):
        _rollout.rollback_targets({"h": known("a")}, name)


@pytest.mark.parametrize(
    ("restore", "candidate", "outcome"),
    [
        ({"id": "old"}, "new", "rolled back"),
        ({"id": "old"}, "old", "rolled back"),
        ({"id": ""}, "", "rolled back"),
        ({"id": "new"}, "new", "switched"),
        ({"failed": True}, "new", "ROLLBACK FAILED"),
        ({"skipped": True}, "", "failed"),
    ],
)
def test_the_outcome_of_a_failed_switch_goes_by_what_the_host_serves(restore, candidate, outcome):
    assert _rollout.restored_outcome(restore, candidate, "old") == outcome


def test_a_host_lost_in_an_earlier_batch_stops_the_rollout():
    states = {
        "a": {"outcome": "switching"},
        "b": {"outcome": "switching"},
        "c": {"outcome": "lost"},
        "d": {"outcome": "staged"},
    }
    assert _rollout.troubled(states, batch=["b", "d"]) == ["a", "c"]


def test_the_table_never_shows_a_skipped_check_as_a_pass():
    row = {
        "outcome": "switched",
        "serving": "m",
        "gates": {"smoke": [*PASSED, check("code", "skipped", "No sandbox.")]},
    }
    assert _table.render({"h": row}).splitlines() == [
        "host  smoke  outcome   serving",
        "h     warn   switched  m",
        "",
        "h: smoke, code: skipped. No sandbox.",
    ]
