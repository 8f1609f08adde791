"""The record, the lease, the commit's own checks and the watchdog's judgement."""

import itertools
import socket
import time

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent.control import Pivot
from ansible_collections.modelops.vllm.plugins.module_utils._agent.observe import Question
from ansible_collections.modelops.vllm.plugins.module_utils._base.checks import check
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._host.servers import Servers, Silent
from ansible_collections.modelops.vllm.plugins.module_utils._service import liveness, reconcile
from ansible_collections.modelops.vllm.plugins.module_utils._switch.verdict import Verdict
from ansible_collections.modelops.vllm.plugins.plugin_utils._report import gate_table
from support import builders, serving, still_host

PASSED = [check("x", "pass", "")]


pytestmark = pytest.mark.usefixtures("host_paths")
TOKEN = builders.release().sign_of_life
STORE = still_host.store()


def test_the_history_is_newest_first_without_repeats():
    for name in "abab":
        STORE.commit(builders.deployment(name))
    assert STORE.load() == builders.record("b", "a")


@pytest.mark.parametrize(
    ("text", "said"),
    [("{", "is damaged"), ("[]", "is damaged"), ('{"format": 2}', "is damaged"), ('{"format": 3}', "has format 3")],
)
def test_a_record_that_cannot_be_read_is_never_overwritten(text, said):
    paths.RECORD.write_text(text)
    with pytest.raises(Refusal, match=said):
        STORE.commit(builders.deployment("a"))
    assert paths.RECORD.read_text() == text


def test_a_lock_is_refused_until_it_expires_and_only_its_holder_renews_it(monkeypatch):
    now = time.monotonic()
    Pivot(STORE, "first", owner="job 7", revert_after=60).lock()
    monkeypatch.setattr(time, "monotonic", lambda: now + 50)
    STORE.host.lease.renew("first")
    monkeypatch.setattr(time, "monotonic", lambda: now + 100)
    STORE.host.lease.renew("second")
    Pivot(STORE, "second").unlock(Question(), None, None)
    with pytest.raises(Refusal, match="job 7"):
        Pivot(STORE, "second").lock()
    monkeypatch.setattr(time, "monotonic", lambda: now + 111)
    Pivot(STORE, "second").lock()
    assert STORE.host.lease.holder()["token"] == "second"


def test_a_pivot_that_was_planned_against_another_release_does_not_start(monkeypatch):
    monkeypatch.setattr(reconcile, "mend", lambda *_, **__: [])
    STORE.commit(builders.deployment("b"))
    with pytest.raises(Refusal, match="changed while this pivot waited"):
        Pivot(STORE, "late").start(builders.release("c"), builders.release("a").id, None, None)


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
        Pivot(STORE, "mine").commit(Verdict(gates))
    assert STORE.load().current is None


@pytest.mark.parametrize(
    ("counter", "generates", "is_alive"),
    [(itertools.count(), False, True), (itertools.repeat(5), True, True), (itertools.repeat(5), False, False)],
    ids=["busy", "idle", "hung"],
)
def test_the_watchdog_tells_a_busy_or_idle_engine_from_a_hung_one(counter, generates, is_alive):
    def answer(request):
        if request.route == "/metrics":
            return f"vllm:kv_cache_usage_perc {next(counter)}\n".encode()
        return {"choices": [{}]} if generates else (503, b"")

    with serving(answer) as url:
        first = liveness.watch(STORE.host, url, TOKEN, "run", None, patience=60)
        second = liveness.watch(STORE.host, url, TOKEN, "run", first, patience=60)
    assert (second["alive_at"] > first["alive_at"]) == is_alive


def test_a_replica_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as deaf, pytest.raises(Silent):
        Servers().try_out(f"http://127.0.0.1:{deaf.getsockname()[1]}", TOKEN, 0.05)


def test_the_watchdog_leaves_a_starting_engine_alone():
    with serving(lambda _: (503, b"")) as url:
        assert liveness.watch(STORE.host, url, TOKEN, "new run", {"invocation": "old run"}, patience=60) is None


def test_the_table_never_shows_a_skipped_check_as_a_pass():
    row = {
        "outcome": "switched",
        "serving": "m",
        "gates": {"smoke": [*PASSED, check("code", "skipped", "No sandbox.")]},
    }
    assert gate_table.render({"h": row}).splitlines() == [
        "host  smoke  outcome   serving",
        "h     warn   switched  m",
        "",
        "h: smoke, code: skipped. No sandbox.",
    ]
