"""Keeps the ports that an engine opens for its own ranks off the host's networks. They take orders from anyone."""

from __future__ import annotations

import inspect
from collections.abc import Mapping

from .. import _files
from .._checks import Check, check
from .._errors import Refusal
from .._host import network, paths, processes
from . import bind_plugin, group
from .record import Deployment, Release

PLUGIN = "modelops_vllm_bind"
# With these, the engine tells other hosts its address.
OUTWARD_OPTIONS = (
    "data-parallel-address",
    "ec-events-config",
    "ec-transfer-config",
    "kv-events-config",
    "kv-transfer-config",
    "nnodes",
    "weight-transfer-config",
)
BACKEND_OPTIONS = ("data-parallel-backend", "distributed-executor-backend")


def environment(release: Release) -> dict[str, str]:
    """These win over the profile's variables, so on a single host they leave out what the profile sets."""
    given = release["env"]
    plugin = {"PYTHONPATH": ":".join(filter(None, [str(paths.PLUGIN), given.get("PYTHONPATH")]))}
    if "group" in release:
        node = group.own_node(release["group"])
        return {**_kept_to(node["address"], node["interface"]), **plugin}
    address = given.get("VLLM_HOST_IP", "127.0.0.1")
    if not address.startswith("127.") or _reaches_out(release["serve"]):
        return {}
    return {**{name: value for name, value in _kept_to(address, "lo").items() if name not in given}, **plugin}


def _kept_to(address: str, interface: str) -> dict[str, str]:
    return {
        "VLLM_HOST_IP": address,
        "GLOO_SOCKET_IFNAME": interface,
        # Without the sign, these two take it as a prefix.
        "NCCL_SOCKET_IFNAME": f"={interface}",
        "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME": f"={interface}",
    }


def _reaches_out(serve: Mapping[str, object]) -> bool:
    return any(name in serve for name in OUTWARD_OPTIONS) or any(serve.get(name) == "ray" for name in BACKEND_OPTIONS)


def install_plugin() -> None:
    """As a distribution on PYTHONPATH, since an engine is never changed after its install."""
    info = paths.PLUGIN / f"{PLUGIN}-1.dist-info"
    _files.write(paths.PLUGIN / f"{PLUGIN}.py", inspect.getsource(bind_plugin))
    _files.write(info / "METADATA", f"Metadata-Version: 2.1\nName: {PLUGIN}\nVersion: 1\n")
    _files.write(info / "entry_points.txt", f"[vllm.general_plugins]\n{PLUGIN} = {PLUGIN}:register\n")


def check_listeners(deployment: Deployment) -> Check:
    """For a single host. It only warns, since a profile may mean to be reached."""
    replicas = deployment["replicas"]
    pids = {pid for replica in replicas for pid in processes.of_unit(replica["unit"])}
    try:
        found = network.exposed(pids, but_ports=[replica["port"] for replica in replicas])
    except Refusal as refusal:
        return check("listeners", "skipped", refusal.cause, refusal.remedy)
    if found:
        remedy = "Anyone who reaches that may run code there. Find the option behind it, or firewall it."
        return check("listeners", "warn", f"The engine listens on {', '.join(found)}.", remedy)
    return check("listeners", "pass", "The engine's internal ports are on loopback.")
