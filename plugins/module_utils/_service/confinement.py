"""Keeps the ports that an engine opens for its own ranks off the host's networks. They take orders from anyone."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from .._base.checks import Check, check
from .._host import paths
from .._spec.deployment import Deployment, units
from .._spec.layout import Layout
from .._spec.options import as_mapping
from .._spec.release import Release
from . import bind_plugin
from .host import Host

PLUGIN = "modelops_vllm_bind"
# With these, the engine tells other hosts its address, and opens ports of its own choosing for them.
OUTWARD_OPTIONS = ("data-parallel-address", "ec-transfer-config", "weight-transfer-config")
BACKEND_OPTIONS = ("data-parallel-backend", "distributed-executor-backend")
# These move the KV cache only to the host's own memory or disk.
LOCAL_CONNECTORS = (
    "DecodeBenchConnector",
    "ExampleConnector",
    "OffloadingConnector",
    "SharedStorageConnector",
    "SimpleCPUOffloadConnector",
)
EVENT_OPTIONS = ("ec-events-config", "kv-events-config")
EVENT_ENDPOINT = "tcp://*:5557"  # vLLM's default
ANY_PORT = 0


def environment(release: Release) -> dict[str, str]:
    """These win over the profile's variables, so on a single host they leave out what the profile sets."""
    given = release.env
    plugin = {"PYTHONPATH": ":".join(filter(None, [str(paths.PLUGIN), given.get("PYTHONPATH")]))}
    if "VLLM_PLUGINS" in given:
        plugin["VLLM_PLUGINS"] = ",".join(dict.fromkeys(filter(None, [*given["VLLM_PLUGINS"].split(","), PLUGIN])))
    if release.group:
        node = release.group.own_node
        return {**_kept_to(node.address, node.interface), **plugin}
    address = given.get("VLLM_HOST_IP", "127.0.0.1")
    if not address.startswith("127.") or _reaches_out(release.serve):
        return plugin
    return {**{name: value for name, value in _kept_to(address, "lo").items() if name not in given}, **plugin}


def _kept_to(address: str, interface: str) -> dict[str, str]:
    return {
        "VLLM_HOST_IP": address,
        "GLOO_SOCKET_IFNAME": interface,
        # Without the sign, these two take it as a prefix.
        "NCCL_SOCKET_IFNAME": f"={interface}",
        "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME": f"={interface}",
    }


def _reaches_out(serve: Mapping[str, Any]) -> bool:
    connector = as_mapping("kv-transfer-config", serve.get("kv-transfer-config")).get("kv_connector")
    return (
        any(name in serve for name in OUTWARD_OPTIONS)
        or any(serve.get(name) == "ray" for name in BACKEND_OPTIONS)
        or str(serve.get("nnodes", 1)) != "1"
        or connector not in (None, *LOCAL_CONNECTORS)
        or ANY_PORT in _event_ports(serve)
    )


def _event_ports(serve: Mapping[str, Any]) -> list[int]:
    configs = [as_mapping(name, serve[name]) for name in EVENT_OPTIONS if name in serve]
    endpoints = [
        each for config in configs for each in (config.get("endpoint", EVENT_ENDPOINT), config.get("replay_endpoint"))
    ]
    return [int(port) for each in endpoints if (port := str(each).rpartition(":")[2]).isdecimal()]


def _names_a_network(env: Mapping[str, str]) -> bool:
    return any(not env.get(name, "lo").lstrip("=").startswith(("127.", "lo")) for name in _kept_to("", ""))


def install_plugin(host: Host) -> None:
    """As a distribution on PYTHONPATH, since an engine is never changed after its install."""
    info = paths.PLUGIN / f"{PLUGIN}-1.dist-info"
    host.disk.write(paths.PLUGIN / f"{PLUGIN}.py", inspect.getsource(bind_plugin))
    host.disk.write(info / "METADATA", f"Metadata-Version: 2.1\nName: {PLUGIN}\nVersion: 1\n")
    host.disk.write(info / "entry_points.txt", f"[vllm.general_plugins]\n{PLUGIN} = {PLUGIN}:register\n")


def open_ports(host: Host, deployment: Deployment) -> list[str]:
    """Where this host's units listen beyond loopback, although neither the profile nor the group asks for it."""
    release = deployment.release
    pids = {pid for name in units(deployment) for pid in host.systemd.pids(name)}
    if in_group := release.group:
        found = [] if in_group.may_listen_anywhere else host.network.exposed(pids, in_group.own_node.interface)
    elif _reaches_out(release.serve):
        found = []
    else:
        # Each data-parallel rank publishes its events on the next port.
        ranks = range(Layout.parse(release.layout).dp)
        asked = {port + rank for port in _event_ports(release.serve) for rank in ranks}
        is_named = _names_a_network(release.env)
        found = [
            each
            for each in host.network.exposed(pids)
            if each.port not in asked and (each.is_everywhere or not is_named)
        ]
    return list(map(str, found))


def check_listeners(host: Host, deployment: Deployment) -> Check:
    """For a single host."""
    if found := open_ports(host, deployment):
        remedy = "Anyone who reaches that may run code there. Find the option, plugin or build that opens it."
        return check("listeners", "fail", f"The engine listens on {', '.join(found)}.", remedy)
    if _reaches_out(deployment.release.serve):
        detail = "The profile has the engine work with other hosts, so it may open any port."
        return check("listeners", "skipped", detail, "Let only those hosts reach this one.")
    return check("listeners", "pass", "The engine has no port beyond loopback that its profile does not ask for.")
