"""A replica across hosts: the inventory's checks, the units, and what the head makes of its workers."""

import json
import socket
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import network
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._multinode import old_workers, worker_monitor
from ansible_collections.modelops.vllm.plugins.module_utils._service import placement
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from ansible_collections.modelops.vllm.plugins.module_utils._spec.record import EMPTY, Record
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import groups, policy
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Outcome, Place
from support import CHECKOUT, builders, still_host

INVENTORY = {"all": ["a", "b", "c"], "pair": ["b", "a"]}
STORED = Record.from_json(json.loads((CHECKOUT / "tests/fixtures/record-format-1.json").read_text()))
WANTS = {"group": "pair", "node_interface": "ib0", "node_address": "", "node_port": 29501, "gpus": [], "waive": []}

pytestmark = pytest.mark.usefixtures("host_paths")


def host(number, hardware="8x-b200", driver="580.1", known=EMPTY, **wants):
    gpus = [{**gpu, "driver": driver, "uuid": f"GPU-{gpu['index']}"} for gpu in Hardware.parse(hardware).gpus]
    interfaces = {"lo": ["127.0.0.1"], "ib0": [f"10.0.0.{number}", "fe80::1"], "eth0": ["192.0.2.1", "192.0.2.2"]}
    return builders.attempt(seen=builders.observed(known, gpus=gpus, interfaces=interfaces), wants=WANTS | wants)


def fleet(**changed):
    hosts = {"a": host(1), "b": host(2), "c": host(3, group=""), **changed}
    return {name: replace(each, host=name) for name, each in hosts.items()}


def placed(hosts):
    return {name: replace(hosts[name], place=place) for name, place in groups.declared(hosts, INVENTORY).items()}


def deployment(name, layout="tp8-pp2", hosts=None):
    node = placed(hosts or fleet())[name]
    release = replace(STORED.current.release, layout=layout, address="127.0.0.1", group=node.place.group)
    return placement.place(still_host.host(gpus=node.observed.gpus), release, EMPTY, placement.Policy())[0]


def serving_as_a_group():
    return fleet(**{name: host(n, known=builders.record(deployment(name))) for n, name in enumerate("ab", 1)})


def test_ranks_follow_the_groups_order_and_addresses_its_interface():
    places = groups.declared(fleet(), INVENTORY)
    assert [places[name].head for name in "abc"] == ["b", "", ""]
    assert [node.address for node in places["a"].group.nodes] == ["10.0.0.2", "10.0.0.1"]
    assert places["c"].group is None


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        (host(1, "8x-b300"), "cards in the group pair differ"),
        (host(1, "4x-b200"), "cards in the group pair differ"),
        (host(1, gpus=[0, 1]), "cards in the group pair differ"),
        (host(1, driver="570.1"), "systems in the group pair differ"),
        (host(2), "share an address"),
        (host(1, node_interface=""), "No interface is named for a"),
        (host(1, node_interface="ib1"), "a has no interface 'ib1'.*It has lo, ib0, eth0"),
        (host(1, node_interface="eth0"), "Set vllm_service_node_address"),
        (host(1, node_address="192.0.2.1"), "and not 192.0.2.1"),
        (host(1, node_port=80), "from 1024"),
        (host(1, group=""), "see a"),
        (host(1, group="pairs"), "no such group.*pair"),
    ],
)
def test_a_group_that_cannot_work_is_refused(changed, said):
    with pytest.raises(Refusal, match=said):
        groups.declared(fleet(a=changed), INVENTORY)


def test_a_limit_may_not_cut_a_group_that_is_declared_or_that_serves():
    with pytest.raises(Refusal, match="leaves out b"):
        groups.declared({"a": host(1)}, INVENTORY)
    worker = serving_as_a_group()["a"]
    worker.wants["group"] = ""
    with pytest.raises(Refusal, match="leaves out b"):
        groups.declared({"a": worker}, INVENTORY)
    assert groups.declared({"a": worker}, {"all": ["a"]})["a"] == Place(former_head="b")


def test_a_serving_group_keeps_its_head():
    with pytest.raises(Refusal, match="under another head"):
        groups.declared(serving_as_a_group(), {**INVENTORY, "pair": ["a", "b"]})


def test_a_rollback_takes_all_nodes_to_one_release():
    targets = {"a": deployment("a", "tp16"), "b": deployment("b"), "c": STORED.current}
    with pytest.raises(Refusal, match="not all of b, a with it"):
        groups.recorded(fleet(), INVENTORY, targets)
    assert groups.recorded(fleet(), INVENTORY, {**targets, "a": deployment("a")})["a"].head == "b"
    with pytest.raises(Refusal, match="not all of b, a with it"):
        groups.recorded(fleet(), INVENTORY, {**targets, "a": None})
    assert groups.recorded(serving_as_a_group(), INVENTORY, {}) == {}


def requests(hosts, **wishes):
    return {
        name: Wishes({"model": "glm-5", **wishes}).spec(each.observed, each.found.record, 2)
        for name, each in hosts.items()
    }


def test_a_new_node_installs_the_engine_that_the_head_has_kept():
    hosts = placed(fleet(b=host(2, known=STORED)))
    shared = groups.shared(requests(hosts), hosts)
    assert shared["a"] == shared["b"]
    assert [shared[name].engine.source for name in "ac"] == [STORED.current.release.engine["source"], "nightly"]


def test_nodes_are_asked_for_one_thing_that_divides_among_them():
    hosts = placed(fleet())
    with pytest.raises(Refusal, match="a different `env`"):
        groups.shared({**requests(hosts), "a": requests(hosts, env={"X": "1"})["a"]}, hosts)
    with pytest.raises(Refusal, match="one replica, and 2xtp8 has 2"):
        groups.shared(requests(hosts, layout="2xtp8"), hosts)


def test_a_profiles_layout_for_one_host_is_not_a_groups():
    state = host(1).observed
    assert not Wishes({"model": "glm-5"}).spec(state, EMPTY).is_layout_open
    assert Wishes({"model": "glm-5"}).spec(state, EMPTY, 2).is_layout_open
    assert Wishes({"model": "glm-5", "layout": "tp8"}).spec(state, EMPTY, 2).layout == "tp8"


@pytest.mark.parametrize(
    ("layout", "nodes", "share"),
    [("tp8-pp2", 2, "tp8"), ("tp16-ep", 2, "tp8"), ("dp16-ep", 2, "dp8"), ("tp4-dp4", 2, "tp4-dp2"), ("tp3", 3, "tp1")],
)
def test_a_nodes_share_of_a_layout(layout, nodes, share):
    assert str(Layout.parse(layout).share(nodes)) == share


@pytest.mark.parametrize(("layout", "nodes"), [("tp1", 2), ("tp8", 3), ("tp4-dp3", 2)])
def test_a_layout_that_does_not_divide_is_refused(layout, nodes):
    with pytest.raises(Refusal, match="cannot be divided evenly"):
        Layout.parse(layout).share(nodes)


def test_every_node_has_the_same_id_and_its_own_rank():
    head, worker = deployment("b"), deployment("a")
    assert head.id == worker.id != replace(head.release, group=None).id
    head_unit, worker_unit = (each.replicas[0].text for each in (head, worker))
    for line in ('"--nnodes=2"', '"--master-addr=10.0.0.2"', '"NCCL_SOCKET_IFNAME==ib0"', '"GLOO_SOCKET_IFNAME=ib0"'):
        assert line in head_unit
        assert line in worker_unit
    only_on_worker = ['"--node-rank=1"', '"--headless"', '"VLLM_HOST_IP=10.0.0.1"', "Restart=no"]
    assert [(line in worker_unit, line in head_unit) for line in only_on_worker] == [(True, False)] * 4
    assert (len(worker.replicas[0].gpus), worker.urls) == (8, [])


@pytest.mark.parametrize(
    ("other", "outcome"), [({}, "unchanged"), ({"up_to_date": False}, "staged"), ({"id": "2"}, "failed")]
)
def test_nodes_that_staged_different_releases_fail_and_one_that_drifted_switches_all(other, outcome):
    hosts, staged = placed(fleet()), {"id": "1", "label": "one", "up_to_date": True}
    hosts |= {"a": replace(hosts["a"], staged=staged), "b": replace(hosts["b"], staged=staged | other)}
    assert policy.staged_outcome(hosts["a"], hosts, check_mode=False).outcome.value == outcome


def test_a_worker_that_did_not_follow_fails():
    worker, head = builders.attempt(place=Place(head="b")), builders.attempt("b", Outcome.SWITCHED, serving="new")
    answers = [{"serving": "new", "drift": []}, {"serving": "old", "drift": []}, {"failed": True, "msg": "gone"}]
    outcomes = [policy.worker_outcome(worker, head, answer).outcome.value for answer in answers]
    assert outcomes == ["switched", "failed", "lost"]


@pytest.fixture
def pair():
    """A head's view of a worker, and what publishes that worker's state on a real socket."""
    with socket.create_server(("127.77.1.1", 0)) as free:
        port = free.getsockname()[1] - 1
    on_loopback = {"node_interface": "lo", "node_port": port}
    hosts = fleet(**{name: host(0, node_address=f"127.77.1.{n}", **on_loopback) for n, name in enumerate("ab", 1)})
    machine = still_host.host()
    machine.systemd.invocation = lambda _unit: "now"
    head, worker = (deployment(name, hosts=hosts) for name in "ba")
    return worker_monitor.nodes_of(machine, head), machine.nodes.listen(worker.group)


SOUND = {"epoch": "now", "problem": "", "exposed": [], "is_running": True}


@pytest.mark.parametrize(
    ("state", "to", "said"),
    [
        ({**SOUND, "problem": "It ran out of memory."}, "127.77.1.2", "On a: It ran out of memory"),
        ({**SOUND, "epoch": "before", "problem": "An old one."}, "127.77.1.2", "a did not join"),
        (SOUND, "127.77.1.3", "a has not answered"),
    ],
)
def test_a_start_needs_every_worker_and_a_stranger_is_told_nothing(pair, state, to, said):
    head, publish = pair
    publish(state, [to])
    with pytest.raises(Refusal, match=said):
        head.check_listeners()


def test_a_worker_that_listens_beyond_its_interface_fails_the_start_unless_that_is_waived(pair):
    head, publish = pair
    publish(SOUND, ["127.77.1.2"])
    assert head.check_listeners()["status"] == "pass"
    publish({**SOUND, "exposed": ["port 29501 on every interface"]}, ["127.77.1.2"])
    assert head.check_listeners()["status"] == "fail"
    head.group = replace(head.group, may_listen_anywhere=True)
    assert head.check_listeners()["status"] == "warn"


def test_a_head_waits_only_for_a_worker_that_still_runs(pair):
    head, publish = pair
    assert old_workers.wait_for_workers_to_stop(head.host, [head.group], 0) == []
    publish(SOUND, ["127.77.1.2"])
    assert old_workers.wait_for_workers_to_stop(head.host, [head.group], 0) == ["a"]
    threading.Timer(0.3, publish, [{**SOUND, "is_running": False}, ["127.77.1.2"]]).start()
    assert old_workers.wait_for_workers_to_stop(head.host, [head.group]) == []


@pytest.mark.system
def test_listeners_are_found_on_real_sockets():
    """In a network namespace of its own, where a wildcard reaches nobody."""
    script = f"""
import os, socket, subprocess
from {network.__name__} import Network
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
kept = [socket.create_server(each) for each in [("127.0.0.1", 1001), ("0.0.0.0", 1002), ("192.0.2.1", 1003)]]
asked = [([os.getpid()], "lo"), ([os.getpid()], "ib0"), ([], "ib0")]
print(*(list(map(str, Network().exposed(*each))) for each in asked))
"""
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-c", script]
    printed = subprocess.check_output(argv, cwd=CHECKOUT / "playbooks/collections", text=True)
    wildcard = ["port 1002 on every interface"]
    assert printed == f"{wildcard} {[*wildcard, 'port 1003 on 192.0.2.1']} []\n"
