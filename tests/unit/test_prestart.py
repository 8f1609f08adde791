from concurrent.futures import Future

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host.clock import Clock
from ansible_collections.modelops.vllm.plugins.module_utils._spec.group import Group
from ansible_collections.modelops.vllm.plugins.module_utils._switch.prestart import Prestart
from support import builders, still_host

CONFIG = "(APIServer pid=5) INFO [api_utils.py:9] non-default args: {}\n"
ENGINE = "(EngineCore pid=7) INFO [core.py:9] Initializing a V1 LLM engine (v0.26.0) with config: model='m'\n"
WORKER = "(EngineCore pid=7) INFO [parallel_state.py:9] world_size=1 rank=0 local_rank=0\n"


def deployment(*units, cards=(0,), **release):
    return builders.deployment(builders.release(**release), replicas=builders.replicas(*units, gpus=cards))


class Ticks(Clock):
    """Only sleep moves it."""

    now = 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def beside(self, work):
        done = Future()
        done.set_result(work())
        return done


class Host(still_host.Units):
    """Each look at a unit's journal finds the next piece of its log. None is its exit."""

    def __init__(self):
        super().__init__("old")
        self.logs, self.holders, self.done, self.said = {}, [], [], []

    def survey(self):
        return [{"holders": [{"unit": unit} for unit in self.holders]}]

    def stop(self, units):
        self.systemctl("stop", *units)

    def systemctl(self, verb, *arguments):
        if verb == "kill" and arguments[-1] not in self.active:
            raise Refusal("No such process.")
        self.done.append(" ".join([verb, *arguments]).replace("kill --signal=", ""))
        self.active.update(arguments if verb == "start" else [])

    def journal(self, unit, last):
        piece = self.logs[unit].pop(0) if self.logs[unit] else ""
        if piece is None:
            self.active.remove(unit)
        return [piece or ""]

    def take(self, candidate, timeout=5):
        prestart = Prestart(
            still_host.host(systemd=self, cards=self, clock=Ticks()),
            candidate,
            lambda _phase, text: self.said.append(text),
        )
        prestart.take(deployment("old"), timeout)
        return prestart


@pytest.fixture
def host():
    return Host()


def test_each_replica_is_paused_at_its_own_last_line_without_a_gpu_until_it_is_resumed(host):
    host.logs, host.holders = {"a": [CONFIG, CONFIG, ENGINE], "b": [ENGINE]}, ["old"]

    prestart = host.take(deployment("a", "b"))

    assert host.done == ["start a b", "SIGSTOP b", "SIGSTOP a"]
    assert prestart.seconds > 0
    prestart.resume()
    assert sorted(host.done[3:]) == ["SIGCONT a", "SIGCONT b"]


@pytest.mark.parametrize(
    ("log", "holders", "reason"),
    [
        ([ENGINE + WORKER], [], "it went on to the GPUs"),
        ([ENGINE], ["old", "a"], "it has opened a GPU"),
        ([CONFIG, None], [], "it exited"),
        ([CONFIG], [], "it ran out of vllm_service_head_start_timeout"),
    ],
)
def test_a_candidate_that_was_not_paused_in_time_is_stopped(host, log, holders, reason):
    host.logs, host.holders = {"a": log}, holders

    prestart = host.take(deployment("a"), timeout=0.2)
    prestart.resume()

    assert host.said[-1].endswith(reason)
    assert (host.done[-1], prestart.seconds) == ("stop a", 0)


def test_a_candidate_that_opens_a_card_during_its_imports_is_stopped_without_waiting_for_their_end(host):
    host.logs, looks = {"a": [CONFIG]}, iter(["old", "a"])
    host.survey = lambda: [{"holders": [{"unit": next(looks)}]}]

    host.take(deployment("a"), timeout=30)

    assert host.said[-1].endswith("it has opened a GPU")
    assert host.done == ["start a", "SIGKILL a", "stop a"]


def test_a_candidate_that_died_while_paused_is_left_for_the_start_to_explain(host):
    host.logs = {"a": [ENGINE]}
    prestart = host.take(deployment("a"))
    host.active.remove("a")

    prestart.resume()

    assert host.done == ["start a", "SIGSTOP a"]


@pytest.mark.parametrize(
    ("candidate", "timeout"),
    [
        (deployment("a"), 0),
        (deployment("old"), 5),
        (deployment("a", group=Group("pair", (), 0, 29501)), 5),
        (deployment("a", env={"VLLM_LOGGING_LEVEL": "WARNING"}), 5),
    ],
    ids=["turned off", "the same release", "several hosts", "a quiet log"],
)
def test_some_releases_get_none(host, candidate, timeout):
    host.take(candidate, timeout).resume()
    assert host.done == []


def test_a_host_without_cards_gets_one_too(host):
    host.logs = {"a": [ENGINE]}
    host.take(deployment("a", cards=())).resume()
    assert host.done == ["start a", "SIGSTOP a", "SIGCONT a"]


def test_there_is_none_while_nothing_serves(host):
    host.active.clear()
    host.take(deployment("a")).resume()
    assert host.done == []
