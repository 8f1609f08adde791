"""Where an engine on a single host may listen."""

import json
import subprocess
import sys

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._release import confinement

from lab.places import CHECKOUT

ON_LOOPBACK = {
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "=lo",
    "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME": "=lo",
    "PYTHONPATH": "/var/lib/modelops-vllm/plugin",
}
CHECK = f"""
import json, os, socket, subprocess, sys
from {confinement.__package__} import confinement
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
kept = [socket.create_server(each) for each in [("192.0.2.1", 18100), (sys.argv[1], 1001)]]
confinement.processes.of_unit = {{"first": [], "second": [os.getpid()]}}.get
replicas = [{{"unit": "first", "port": 18101}}, {{"unit": "second", "port": 18100}}]
print(json.dumps(confinement.check_listeners({{"replicas": replicas}})))
"""


def variables(serve=None, **env):
    return {**env, **confinement.environment({"serve": serve or {}, "env": env})}


@pytest.mark.parametrize("serve", [{}, {"distributed-executor-backend": "mp"}, {"data-parallel-size": 2}])
def test_every_library_is_kept_to_loopback(serve):
    assert variables(serve) == ON_LOOPBACK


def test_a_profile_that_asks_for_loopback_itself_gets_the_rest():
    assert variables(VLLM_HOST_IP="127.0.0.2") == {**ON_LOOPBACK, "VLLM_HOST_IP": "127.0.0.2"}


def test_a_profiles_own_interface_and_python_path_are_kept():
    own = {"NCCL_SOCKET_IFNAME": "ib0", "PYTHONPATH": "/var/lib/modelops-vllm/plugin:/mine"}
    assert variables(NCCL_SOCKET_IFNAME="ib0", PYTHONPATH="/mine") == {**ON_LOOPBACK, **own}


@pytest.mark.parametrize(
    ("serve", "env"),
    [
        ({}, {"VLLM_HOST_IP": "192.0.2.1"}),
        ({"kv-transfer-config": {"kv_connector": "NixlConnector"}}, {}),
        ({"distributed-executor-backend": "ray"}, {}),
    ],
)
def test_a_release_that_works_with_other_hosts_is_left_alone(serve, env):
    assert variables(serve, **env) == env


@pytest.mark.parametrize(
    ("address", "status", "detail"),
    [
        ("127.0.0.1", "pass", "The engine's internal ports are on loopback."),
        ("192.0.2.1", "warn", "The engine listens on port 1001 on 192.0.2.1."),
        ("", "warn", "The engine listens on port 1001 on every interface."),
    ],
)
def test_a_port_beyond_loopback_warns_unless_it_is_the_servers_own(address, status, detail):
    """In a network namespace of its own, where a wildcard reaches nobody."""
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-c", CHECK, address]
    found = json.loads(subprocess.check_output(argv, cwd=CHECKOUT / "playbooks/collections"))
    assert (found["status"], found["detail"]) == (status, detail)


def test_a_host_without_ss_still_starts(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    found = confinement.check_listeners({"replicas": []})
    assert (found["status"], found["remedy"]) == ("skipped", "Install iproute2.")
