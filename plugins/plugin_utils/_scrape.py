"""The fleet's replicas as targets of Prometheus's file-based discovery."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Mapping
from typing import Any

from ..module_utils._base import bounded
from ..module_utils._base.errors import Refusal
from ..module_utils._service.gateway_settings import BIND
from ..module_utils._spec.release import DEFAULT_SERVICE

Target = dict[str, Any]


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
    """For each service, the gateway's figures of it. For each host, those of its teams."""
    found = {}
    for each in (each for each in replicas if _host_of(each) and each["labels"]["instance"].endswith("/0")):
        given = each["labels"]
        host, service = given["host"], given.get("service", DEFAULT_SERVICE)
        own = {
            "__metrics_path__": f"{_prefix(service)}/gateway/metrics",
            "instance": given["instance"].removesuffix("/0"),
            "service": service,
        }
        for labels in (own, {"__metrics_path__": "/gateway/teams", "instance": f"{host}:teams"}):
            common = {"__scheme__": given.get("__scheme__", "http"), "host": host}
            found[labels["instance"]] = {"targets": each["targets"], "labels": {**common, **labels}}
    return list(found.values())


def _of_host(host: str, findings: Mapping[str, Any]) -> list[Target]:
    serving = {
        name: each
        for name, each in findings["services"].items()
        if each and not each["release"].get("group", {}).get("rank")
    }
    if not serving:
        return []
    bind = BIND.search(findings["gateway"])
    if not bind:
        raise Refusal(f"The gateway's settings on {host} name no address.", "Run a pivot, which writes them again.")
    is_wildcard = ipaddress.ip_address(bind["address"]).is_unspecified
    name = str(findings["address"] or (findings["ssh_address"] if is_wildcard else bind["address"]))
    if ":" in name:
        name = f"[{_ipv6(host, name)}]"
    return [
        {
            "targets": [f"{name}:{bind['port']}"],
            "labels": {"__scheme__": "https" if bind["tls"] else "http", **_labels(host, service, current, number)},
        }
        for service, current in serving.items()
        for number in range(len(current["replicas"]))
    ]


def _labels(host: str, service: str, current: Mapping[str, Any], replica: int) -> dict[str, str]:
    release = current["release"]
    speculation = release["serve"].get("speculative-config")
    return {
        "__metrics_path__": f"{_prefix(service)}/metrics/{replica}",
        # Replicas share an address, which is the default.
        "instance": f"{host}/{replica}" if service == DEFAULT_SERVICE else f"{host}/{service}/{replica}",
        "host": host,
        "service": service,
        "replica": str(replica),
        "model": release["name"],
        "layout": release["layout"],
        "release": current["id"],
        "speculative": speculation.get("method", "draft_model") if speculation else "none",
    }


def _prefix(service: str) -> str:
    return "" if service == DEFAULT_SERVICE else f"/services/{service}"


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
    whose, _slash, replica = labels.get("instance", "").rpartition("/")
    host = labels.get("host")
    return str(host) if whose in (host, f"{host}/{labels.get('service')}") and replica.isdecimal() else ""
