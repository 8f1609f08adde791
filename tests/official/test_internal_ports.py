"""Where the official wheel's libraries wait for their ranks. Each opens that port before it needs a card."""

import json
import os
import subprocess
from types import SimpleNamespace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host.disk import Disk
from ansible_collections.modelops.vllm.plugins.module_utils._service import confinement
from ansible_collections.modelops.vllm.plugins.module_utils._spec.group import Group, Node
from support import builders

from lab.places import OFFICIAL_ENGINE

# In a network namespace of its own. The wrong interface comes first, and its name begins with the right one's.
OPEN_PORTS = """
import ctypes, importlib.metadata, json, os, socket, subprocess, sysconfig
import torch.distributed
subprocess.run(["ip", "-batch", "-"], check=True, text=True, input='''
link add ib1 index 11 type veth peer name ib10 index 10
address add 192.0.2.10/32 dev ib10
address add 192.0.2.1/32 dev ib1
link set lo up
link set ib10 up
link set ib1 up
''')
socket.sethostname("192.0.2.10")
for plugin in importlib.metadata.entry_points(group="vllm.general_plugins", name="modelops_vllm_bind"):
    plugin.load()()

def unique_id(library, function):
    loaded = ctypes.CDLL(f"{sysconfig.get_path('purelib')}/nvidia/{library}")
    assert loaded[function](ctypes.create_string_buffer(1024)) == 0

address = os.environ.get("VLLM_HOST_IP", "192.0.2.10")
steps = {
    "torch": lambda: torch.distributed.TCPStore(address, 1001, 1, True),
    "gloo": lambda: torch.distributed.ProcessGroupGloo(torch.distributed.HashStore(), 0, 1),
    "nccl": lambda: unique_id("nccl/lib/libnccl.so.2", "ncclGetUniqueId"),
    "nvshmem": lambda: unique_id("nvshmem/lib/libnvshmem_host.so.3", "nvshmemx_get_uniqueid"),
}
kept, seen, found = [], set(), {}
for name, step in steps.items():
    kept.append(step())
    now = {line.split()[3] for line in subprocess.check_output(["ss", "-Hltn"], text=True).splitlines()}
    found[name] = sorted({each.rpartition(":")[0] for each in now - seen})
    seen = now
print(json.dumps(found))
"""
GROUP = Group("pair", (Node("head", "192.0.2.1", "ib1"),), rank=0, port=29500)


def addresses(variables):
    argv = ["unshare", "--map-root-user", "--net", "--uts", OFFICIAL_ENGINE / "bin/python", "-c", OPEN_PORTS]
    printed = subprocess.check_output(argv, env={"PATH": os.environ["PATH"], **variables}, text=True, timeout=300)
    return json.loads(printed.splitlines()[-1])


def test_left_alone_each_listens_on_the_hosts_network():
    assert addresses({}) == {"torch": ["*"], "gloo": ["192.0.2.10"], "nccl": ["192.0.2.10"], "nvshmem": ["192.0.2.10"]}


@pytest.mark.parametrize(("group", "address"), [(None, "127.0.0.1"), (GROUP, "192.0.2.1")])
def test_a_units_variables_keep_each_to_one_address(group, address, monkeypatch, tmp_path):
    monkeypatch.setattr(confinement.paths, "PLUGIN", tmp_path)
    confinement.install_plugin(SimpleNamespace(disk=Disk()))

    found = addresses(confinement.environment(builders.release(group=group)))

    assert found == {name: [address] for name in ("torch", "gloo", "nccl", "nvshmem")}
