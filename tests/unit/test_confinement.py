"""Where an engine on a single host may listen."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import observe
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._host.network import Listener, Network
from ansible_collections.modelops.vllm.plugins.module_utils._service import confinement, drift, gateway, placement
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import units
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import policy, status
from support import builders, still_host, stored

from lab.places import CHECKOUT

ON_LOOPBACK = {
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "=lo",
    "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME": "=lo",
    "PYTHONPATH": "/var/lib/modelops-vllm/plugin",
}
PLUGIN = {"PYTHONPATH": ON_LOOPBACK["PYTHONPATH"]}
EVENTS = {"kv-events-config": {"enable_kv_cache_events": True}}
NIXL = {"kv-transfer-config": {"kv_connector": "NixlConnector"}}
OFFLOAD = {"kv-transfer-config": '{"kv_connector": "OffloadingConnector"}'}
CHECK = f"""
import json, os, socket, subprocess, sys
from support import builders, still_host
from {confinement.__package__} import confinement
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
os.environ["PATH"] = ""  # no ss
address, port, release = json.loads(sys.argv[1])
kept = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
host = still_host.host()
host.systemd.pids = {{"first": [], "second": [os.getpid()]}}.get
deployment = builders.deployment(builders.release(**release), replicas=builders.replicas("second", "first")[::-1])
print(json.dumps(confinement.check_listeners(host, deployment)))
"""


def variables(serve=None, **env):
    return {**env, **confinement.environment(builders.release(serve=serve or {}, env=env))}


@pytest.mark.parametrize(
    "serve", [{}, {"distributed-executor-backend": "mp"}, {"data-parallel-size": 2}, EVENTS, OFFLOAD]
)
def test_every_library_is_kept_to_loopback(serve):
    assert variables(serve) == ON_LOOPBACK


def test_a_profile_that_asks_for_loopback_itself_gets_the_rest():
    assert variables(VLLM_HOST_IP="127.0.0.2") == {**ON_LOOPBACK, "VLLM_HOST_IP": "127.0.0.2"}


def test_a_profiles_own_interface_and_python_path_are_kept():
    own = {"NCCL_SOCKET_IFNAME": "ib0", "PYTHONPATH": "/var/lib/modelops-vllm/plugin:/mine"}
    assert variables(NCCL_SOCKET_IFNAME="ib0", PYTHONPATH="/mine") == {**ON_LOOPBACK, **own}


def test_a_profiles_own_list_of_plugins_does_not_leave_ours_out():
    assert variables(VLLM_PLUGINS="mine")["VLLM_PLUGINS"] == "mine,modelops_vllm_bind"
    assert variables(VLLM_PLUGINS="")["VLLM_PLUGINS"] == "modelops_vllm_bind"


@pytest.mark.parametrize(
    ("serve", "env"), [({}, {"VLLM_HOST_IP": "192.0.2.1"}), (NIXL, {}), ({"distributed-executor-backend": "ray"}, {})]
)
def test_a_release_that_works_with_other_hosts_gets_only_the_plugin(serve, env):
    assert variables(serve, **env) == {**env, **PLUGIN}


@pytest.mark.system
@pytest.mark.parametrize(
    ("address", "port", "asked", "expected"),
    [
        ("127.0.0.1", 1001, {}, "pass"),
        ("::1", 1001, {}, "pass"),
        ("192.0.2.1", 1001, {}, "fail"),
        ("", 1001, {}, "fail"),
        ("::", 1001, {}, "fail"),
        ("", 18100, {}, "fail"),
        ("", 5557, {"serve": EVENTS}, "pass"),
        ("", 5558, {"serve": EVENTS}, "fail"),
        ("", 5558, {"serve": EVENTS, "layout": "dp2"}, "pass"),
        ("", 6000, {"serve": {"kv-events-config": {"replay_endpoint": "tcp://*:6000"}}}, "pass"),
        ("", 1001, {"serve": OFFLOAD}, "fail"),
        ("", 1001, {"serve": NIXL}, "skipped"),
        ("192.0.2.1", 1001, {"env": {"NCCL_SOCKET_IFNAME": "ib0"}}, "pass"),
        ("192.0.2.1", 1001, {"env": {"NCCL_SOCKET_IFNAME": "=lo"}}, "fail"),
        ("", 1001, {"env": {"VLLM_HOST_IP": "192.0.2.1"}}, "fail"),
    ],
)
def test_a_port_beyond_loopback_fails_unless_the_profile_asks_for_it(address, port, asked, expected):
    """In a network namespace of its own, where a wildcard reaches nobody."""
    given = json.dumps([address, port, asked])
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-c", CHECK, given]
    env = {**os.environ, "PYTHONPATH": str(CHECKOUT / "tests")}
    found = json.loads(subprocess.check_output(argv, cwd=CHECKOUT / "playbooks/collections", env=env))
    assert found["status"] == expected
    assert (f"port {port} on" in found["detail"]) == (expected == "fail")


@pytest.fixture
def store(host_paths, monkeypatch):
    """Of a host that 0.4.0 has pivoted."""
    stored.lay_out_host()
    monkeypatch.setattr(paths, "PLUGIN", Path(PLUGIN["PYTHONPATH"]))
    current = stored.record().current
    routes = "".join(f"vllm,{slot},UP,{route}\n" for slot, route in gateway.targets(current).items())
    return still_host.store(*units(current), stat=f"# pxname,svname,status,addr\n{routes}", network=Network())


def planned(store, known):
    return placement.place(store.host, known.current.release, known, placement.Policy())[0]


def test_a_sound_host_keeps_its_units(store):
    known = store.load()
    assert drift.of(store.host, known.current) == []
    assert planned(store, known).replicas == known.current.replicas


def test_a_host_with_an_open_port_fails_its_status_and_gets_new_units_of_the_same_release(store, monkeypatch):
    store.host.network.listeners = lambda _pids: {Listener("0.0.0.0", 29501)}
    monkeypatch.setattr(observe.liveness, "health", lambda *_: {})
    known = store.load()
    current, candidate = known.current, planned(store, known)

    row = status.row(builders.attempt(seen=observe.service(store, observe.Question())), {})

    assert (row.outcome.value, policy.blocking_hosts({"a": row})) == ("exposed", ["a"])
    assert "port 29501" in row.notes[0]
    assert candidate.id == current.id
    assert not set(units(candidate)) & set(units(current))
    assert not {each.port for each in candidate.replicas} & {each.port for each in current.replicas}
    assert known.with_current(candidate).history == known.history


def test_a_stopped_unit_from_before_the_confinement_is_not_started_as_it_was(store):
    known = store.load()
    store.host.systemd.active -= set(units(known.current))
    assert units(planned(store, known)) == units(known.current)
    older = tuple(replace(each, text=each.text.replace("VLLM_HOST_IP", "NOTHING")) for each in known.current.replicas)
    assert units(planned(store, builders.record(replace(known.current, replicas=older)))) != units(known.current)
