"""A replica across hosts: the inventory's checks, the units, and what the head makes of its workers."""

import json
import socket
import subprocess
import sys
import threading

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import network, systemd
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._release import crew, muster, placement, record, wire
from ansible_collections.modelops.vllm.plugins.module_utils._release.layout import Layout
from ansible_collections.modelops.vllm.plugins.plugin_utils import _groups
from ansible_collections.modelops.vllm.plugins.plugin_utils._request import Wishes
from support import CHECKOUT

INVENTORY = {"all": ["a", "b", "c"], "pair": ["b", "a"]}
STORED = json.loads((CHECKOUT / "tests/fixtures/record-format-1.json").read_text())
EMPTY = {"current": None, "history": []}


def host(number, hardware="8x-b200", driver="580.1", **settings):
    gpus = [{**gpu, "driver": driver, "uuid": f"GPU-{gpu['index']}"} for gpu in Hardware.parse(hardware).gpus]
    interfaces = {"lo": ["127.0.0.1"], "ib0": [f"10.0.0.{number}", "fe80::1"], "eth0": ["192.0.2.1", "192.0.2.2"]}
    system = {"id": "debian", "version": "12"}
    return {
        "settings": {"group": "pair", "interface": "ib0", "address": "", "port": 29501, "gpus": [], **settings},
        "state": {"gpus": gpus, "interfaces": interfaces, "system": system, "machine": "x86_64", "record": EMPTY},
    }


def fleet(**changed):
    return {"a": host(1), "b": host(2), "c": host(3, group=""), **changed}


def deployment(name, layout="tp8-pp2", hosts=None):
    hosts = hosts or fleet()
    group = _groups.declared(hosts, INVENTORY)[name]["group"]
    release = {**STORED["current"]["release"], "layout": layout, "address": "127.0.0.1", "group": group}
    return placement.plan(release, EMPTY, hosts[name]["state"]["gpus"], placement.Policy())[0]


def serving_as_a_group():
    hosts = fleet()
    for name in "ab":
        hosts[name]["state"]["record"] = {"current": deployment(name), "history": []}
    return hosts


def test_ranks_follow_the_groups_order_and_addresses_its_interface():
    places = _groups.declared(fleet(), INVENTORY)
    assert [places[name]["head"] for name in "abc"] == ["b", "", ""]
    assert [node["address"] for node in places["a"]["group"]["nodes"]] == ["10.0.0.2", "10.0.0.1"]
    assert places["c"]["group"] is None


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        (host(1, "8x-b300"), "cards in the group pair differ"),
        (host(1, "4x-b200"), "cards in the group pair differ"),
        (host(1, gpus=[0, 1]), "cards in the group pair differ"),
        (host(1, driver="570.1"), "systems in the group pair differ"),
        (host(2), "share an address"),
        (host(1, interface=""), "No interface is named for a"),
        (host(1, interface="ib1"), "a has no interface 'ib1'.*It has lo, ib0, eth0"),
        (host(1, interface="eth0"), "Set vllm_service_node_address"),
        (host(1, address="192.0.2.1"), "and not 192.0.2.1"),
        (host(1, port=80), "from 1024"),
        (host(1, group=""), "see a"),
        (host(1, group="pairs"), "no such group.*pair"),
    ],
)
def test_a_group_that_cannot_work_is_refused(changed, said):
    with pytest.raises(Refusal, match=said):
        _groups.declared(fleet(a=changed), INVENTORY)


def test_a_limit_may_not_cut_a_group_that_is_declared_or_that_serves():
    with pytest.raises(Refusal, match="leaves out b"):
        _groups.declared({"a": host(1)}, INVENTORY)
    worker = serving_as_a_group()["a"]
    worker["settings"]["group"] = ""
    with pytest.raises(Refusal, match="leaves out b"):
        _groups.declared({"a": worker}, INVENTORY)
    assert _groups.declared({"a": worker}, {"all": ["a"]})["a"] == {"group": None, "head": "", "former_head": "b"}


def test_a_serving_group_keeps_its_head():
    with pytest.raises(Refusal, match="under another head"):
        _groups.declared(serving_as_a_group(), {**INVENTORY, "pair": ["a", "b"]})


def test_a_rollback_takes_all_nodes_to_one_release():
    targets = {"a": deployment("a", "tp16"), "b": deployment("b"), "c": STORED["current"]}
    with pytest.raises(Refusal, match="not all of b, a with it"):
        _groups.recorded(fleet(), INVENTORY, targets)
    assert _groups.recorded(fleet(), INVENTORY, {**targets, "a": deployment("a")})["a"]["head"] == "b"
    with pytest.raises(Refusal, match="not all of b, a with it"):
        _groups.recorded(fleet(), INVENTORY, {**targets, "a": None})
    assert _groups.recorded(serving_as_a_group(), INVENTORY, dict.fromkeys("abc")) == {}


def requests(hosts, **wishes):
    return {name: Wishes({"model": "glm-5", **wishes}).request(each["state"], 2) for name, each in hosts.items()}


def test_a_new_node_installs_the_engine_that_the_head_has_kept():
    hosts = fleet()
    hosts["b"]["state"]["record"] = STORED
    shared = _groups.shared(requests(hosts), _groups.declared(hosts, INVENTORY), hosts)
    assert shared["a"] == shared["b"]
    assert [shared[name]["engine"]["source"] for name in "ac"] == [
        STORED["current"]["release"]["engine"]["source"],
        "nightly",
    ]


def test_nodes_are_asked_for_one_thing_that_divides_among_them():
    hosts, places = fleet(), _groups.declared(fleet(), INVENTORY)
    with pytest.raises(Refusal, match="a different `env`"):
        _groups.shared({**requests(hosts), "a": requests(hosts, env={"X": "1"})["a"]}, places, hosts)
    with pytest.raises(Refusal, match="one replica, and 2xtp8 has 2"):
        _groups.shared(requests(hosts, layout="2xtp8"), places, hosts)


def test_a_profiles_layout_for_one_host_is_not_a_groups():
    state = host(1)["state"]
    assert not Wishes({"model": "glm-5"}).request(state)["is_layout_open"]
    assert Wishes({"model": "glm-5"}).request(state, 2)["is_layout_open"]
    assert Wishes({"model": "glm-5", "layout": "tp8"}).request(state, 2)["layout"] == "tp8"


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
    alone = {name: value for name, value in head["release"].items() if name != "group"}
    assert head["id"] == worker["id"] != record.identify(alone)
    head_unit, worker_unit = (each["replicas"][0]["text"] for each in (head, worker))
    for line in ('"--nnodes=2"', '"--master-addr=10.0.0.2"', '"NCCL_SOCKET_IFNAME==ib0"', '"GLOO_SOCKET_IFNAME=ib0"'):
        assert line in head_unit
        assert line in worker_unit
    only_on_worker = ['"--node-rank=1"', '"--headless"', '"VLLM_HOST_IP=10.0.0.1"', "Restart=no"]
    assert [(line in worker_unit, line in head_unit) for line in only_on_worker] == [(True, False)] * 4
    assert (len(worker["replicas"][0]["gpus"]), record.urls(worker)) == (8, [])


def test_nodes_that_staged_different_releases_fail_and_one_that_drifted_switches_all():
    row, staged = {"outcome": "unchanged", "notes": []}, {"id": "1", "label": "one", "up_to_date": True}
    assert _groups.agreed(row, {"a": staged, "b": staged})["outcome"] == "unchanged"
    assert _groups.agreed(row, {"a": staged, "b": {**staged, "up_to_date": False}})["outcome"] == "staged"
    assert _groups.agreed(row, {"a": staged, "b": {**staged, "id": "2"}})["outcome"] == "failed"


def test_a_worker_that_did_not_follow_fails():
    row, rows = {"serving": "old", "notes": []}, {"b": {"outcome": "switched", "serving": "new"}}
    answers = [{"serving": "new", "drift": []}, {"serving": "old", "drift": []}, {"failed": True, "msg": "gone"}]
    outcomes = [_groups.worker_row(row, {"head": "b"}, rows, answer)["outcome"] for answer in answers]
    assert outcomes == ["switched", "failed", "lost"]


@pytest.fixture
def pair(monkeypatch):
    """A head's view of a worker, whose beacon really listens."""
    monkeypatch.setattr(systemd, "invocation", lambda _unit: "now")
    with socket.create_server(("127.77.1.1", 0)) as free:
        port = free.getsockname()[1] - 1
    hosts = {name: host(0, interface="lo", address=f"127.77.1.{n}", port=port) for n, name in enumerate("ab", 1)}
    worker = deployment("a", hosts=hosts)["release"]["group"]
    return crew.Crew(deployment("b", hosts=hosts)), wire.Beacon(worker)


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
    head, beacon = pair
    beacon.show(state, [to])
    with pytest.raises(Refusal, match=said):
        head.check_listeners()


def test_a_worker_that_listens_beyond_its_interface_fails_the_start_unless_that_is_waived(pair):
    head, beacon = pair
    beacon.show(SOUND, ["127.77.1.2"])
    assert head.check_listeners()["status"] == "pass"
    beacon.show({**SOUND, "exposed": ["port 29501 on every interface"]}, ["127.77.1.2"])
    assert head.check_listeners()["status"] == "fail"
    head.group["may_listen_anywhere"] = True
    assert head.check_listeners()["status"] == "warn"


def test_a_head_waits_only_for_a_worker_that_still_runs(pair):
    head, beacon = pair
    assert muster.wait([head.group], 0) == []
    beacon.show(SOUND, ["127.77.1.2"])
    assert muster.wait([head.group], 0) == ["a"]
    threading.Timer(0.3, beacon.show, [{**SOUND, "is_running": False}, ["127.77.1.2"]]).start()
    assert muster.wait([head.group]) == []


def test_listeners_are_found_on_real_sockets():
    """In a network namespace of its own, where a wildcard reaches nobody."""
    script = f"""
import os, socket, subprocess
from {network.__name__} import exposed
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
kept = [socket.create_server(each) for each in [("127.0.0.1", 1001), ("0.0.0.0", 1002), ("192.0.2.1", 1003)]]
print(exposed([os.getpid()], "lo"), exposed([os.getpid()], "ib0"), exposed([], "ib0"))
"""
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-c", script]
    printed = subprocess.check_output(argv, cwd=CHECKOUT / "playbooks/collections", text=True)
    wildcard = ["port 1002 on every interface"]
    assert printed == f"{wildcard} {[*wildcard, 'port 1003 on 192.0.2.1']} []\n"
