"""The fleet's replicas as targets of Prometheus's file-based discovery."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Collection, Mapping
from typing import Any

from ..module_utils._base import bounded
from ..module_utils._base.errors import Refusal

Target = dict[str, Any]

BIND = re.compile(r"^\s*bind (?P<address>\S+):(?P<port>\d+)(?P<tls> ssl)?", re.MULTILINE)


def files(
    seen: Mapping[str, Mapping[str, Any]], earlier: str = "", inventory: Collection[str] = ()
) -> dict[str, list[Target]]:
    """The content of each file of targets, by its name."""
    replicas = targets(seen, earlier, inventory)
    return {"vllm-targets.json": replicas, "vllm-hosts.json": hosts(replicas)}


def targets(seen: Mapping[str, Mapping[str, Any]], earlier: str = "", inventory: Collection[str] = ()) -> list[Target]:
    """A host that was not seen keeps its earlier targets: dropping one that is down would silence its alert."""
    found = [each for host, findings in seen.items() for each in _of_host(host, findings)]
    before = _read(earlier)
    found += [each for host, each in before if host in inventory and host not in seen]
    owners: dict[str, str] = {}
    for each in found:
        host, address = each["labels"]["host"], each["targets"][0]
        if owners.setdefault(address, host) != host:
            remedy = "Set vllm_gateway_bind to an address that Prometheus can reach, or give vllm_monitoring_address."
            raise Refusal(f"{owners[address]} and {host} would both be scraped at {address}.", remedy)
    return sorted(found, key=lambda each: each["labels"]["instance"]) + [each for host, each in before if not host]


def hosts(replicas: list[Target]) -> list[Target]:
    """A target for each host's own metrics, at the gateway through which its first replica is scraped."""
    return [
        {
            "targets": each["targets"],
            "labels": {
                "__scheme__": each["labels"].get("__scheme__", "http"),
                "__metrics_path__": "/gateway/metrics",
                "instance": host,
                "host": host,
            },
        }
        for each in replicas
        if (host := _host_of(each)) and each["labels"]["instance"] == f"{host}/0"
    ]


def _of_host(host: str, findings: Mapping[str, Any]) -> list[Target]:
    current = findings["current"]
    if not current or current["release"].get("group", {}).get("rank", 0) > 0:
        return []
    bind = BIND.search(findings["gateway"])
    if not bind:
        raise Refusal(f"The gateway's settings on {host} name no address.", "Run a pivot, which writes them again.")
    is_wildcard = ipaddress.ip_address(bind["address"]).is_unspecified
    name = str(findings["address"] or (findings["ssh_address"] if is_wildcard else bind["address"]))
    if ":" in name:
        name = f"[{_ipv6(host, name)}]"
    release = current["release"]
    speculation = release["serve"].get("speculative-config")
    return [
        {
            "targets": [f"{name}:{bind['port']}"],
            "labels": {
                "__scheme__": "https" if bind["tls"] else "http",
                "__metrics_path__": f"/metrics/{number}",
                # Replicas share an address, which is the default.
                "instance": f"{host}/{number}",
                "host": host,
                "replica": str(number),
                "model": release["name"],
                "layout": release["layout"],
                "release": current["id"],
                "speculative": speculation.get("method", "draft_model") if speculation else "none",
            },
        }
        for number in range(len(current["replicas"]))
    ]


def _ipv6(host: str, name: str) -> str:
    try:
        return str(ipaddress.IPv6Address(name.strip("[]")))
    except ValueError as error:
        remedy = "Give vllm_monitoring_address a name or an IP address, without a scheme or a port."
        raise Refusal(f"The address of {host} is {name!r}.", remedy) from error


def _read(text: str) -> list[tuple[str, Target]]:
    cause, remedy = "The earlier vllm-targets.json cannot be read:", "Correct it, or move it away."
    earlier = bounded.parse_json(f"{cause} it", text or "[]", remedy=remedy)
    try:
        return [(_host_of(each), each) for each in earlier]
    except (AttributeError, TypeError) as error:
        raise Refusal(f"{cause} {error!r}.", remedy) from error


def _host_of(target: Target) -> str:
    """Empty for a target that someone added by hand."""
    labels = target.get("labels", {})
    host, _slash, replica = labels.get("instance", "").rpartition("/")
    return str(host) if host == labels.get("host") and replica.isdecimal() else ""
