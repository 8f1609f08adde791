"""The files in which a host tells HAProxy what it serves. They only ever name committed releases.

servers.cfg has a section for each service, which only that service writes. names.map leads from a model's name to its
service. While `default` is alone it lacks ANY_SERVICE, and the gateway does not look for a name in a request's body.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .._spec.deployment import Deployment
from .._spec.layout import MAX_REPLICAS
from .._spec.release import DEFAULT_SERVICE, Release

BACKEND = "vllm"
SLOTS = [f"r{number}" for number in range(MAX_REPLICAS)]
SECTION = "# The service "
LARGEST_BODY = 32 << 20
# The gateway finds a model's name only in what one buffer holds. The rest is for the headers.
BUFFER = LARGEST_BODY + (1 << 20)
# While `default` is alone, it has to hold only a conversation's beginning. With twice this, a router added over 1 ms.
USUAL_BUFFER = 512 << 10
SCRIPTS = ("model.lua", "sticky.lua")
# Between a router and a host: the route that it polls, the header with a model's name, and an engine's own 503.
READY, MODEL_HEADER, ENGINES_503 = "/gateway/ready", "X-Modelops-Model", 599
# Keys of names.map that no name can have, since those are in hexadecimal.
ANY_SERVICE, LISTING, SERVICE = "any", "models", "service-"

SETBACKS = ("verify", "rollback", "revert")
METRICS = {
    "setback_timestamp_seconds": "When the service had a setback after which nothing has passed, or 0.",
    "switch_timestamp_seconds": "When the release that serves passed its gates, or 0.",
    "drained": "Whether the service is drained.",
}


class Route(NamedTuple):
    address: str
    port: int

    def __str__(self) -> str:
        return f"{self.address}:{self.port}"


def targets(deployment: Deployment | None) -> dict[str, Route]:
    if not deployment or deployment.release.is_worker:
        return {}
    return {slot: Route(deployment.release.address, each.port) for slot, each in zip(SLOTS, deployment.replicas)}


def backend(service: str) -> str:
    return BACKEND if service == DEFAULT_SERVICE else f"{BACKEND}-{service}"


def variable(name: str, service: str) -> str:
    """One of HAProxy's. While `drained` is 1, the service's clients are turned away, whatever its routes are."""
    return f"proc.{name}" if service == DEFAULT_SERVICE else f"proc.{name}.{service.encode().hex()}"


def section(service: str, deployment: Deployment | None, *, is_drained: bool = False) -> str:
    is_default, drained = service == DEFAULT_SERVICE, variable("drained", service)
    if not (deployment or is_default):
        return ""
    lines = ["# Written by modelops.vllm when a release is committed." if is_default else f"{SECTION}{service}"]
    lines += [] if is_default else ["global", f"    tune.bufsize {BUFFER}"]
    lines += [f"backend {backend(service)}", "    balance leastconn", *([] if is_default else _rules(service))]
    lines += [f"    use-server {slot} if {{ var(txn.replica) -m str {slot} }}" for slot in SLOTS]
    routes = targets(deployment)
    lines += [f"    server {slot} {routes.get(slot, '127.0.0.1:1 disabled')}" for slot in SLOTS]
    return "\n".join([*lines, *(["global", f"    set-var {drained} int(1)"] if is_drained else [])]) + "\n"


def sections(text: str) -> dict[str, str]:
    first, *others = re.split(rf"(?m)^(?={SECTION})", text)
    return {DEFAULT_SERVICE: first, **{each.partition("\n")[0].removeprefix(SECTION): each for each in others}}


def with_section(text: str, service: str, own: str) -> str:
    found = {**sections(text), service: own}
    return "".join(
        [found.pop(DEFAULT_SERVICE) or section(DEFAULT_SERVICE, None), *map(found.__getitem__, sorted(found))]
    )


def names(releases: Sequence[Release]) -> dict[str, str]:
    owners = {name: each.service for each in releases for name in each.names}
    is_alone = all(each.service == DEFAULT_SERVICE for each in releases)
    return {key_of(name): service for name, service in owners.items()} if is_alone else by_name(owners, owners)


def by_name(owners: Mapping[str, str], listed: Collection[str]) -> dict[str, str]:
    """`owners` has each name's service. ANY_SERVICE comes last, since it turns the routing by name on."""
    models = [{"id": name, "object": "model", "created": 0, "owned_by": owners[name]} for name in listed]
    services = sorted(set(owners.values()), key=lambda name: (name != DEFAULT_SERVICE, name))
    return {
        **{key_of(name): service for name, service in owners.items()},
        **{f"{SERVICE}{each}": each for each in services},
        LISTING: base64.b64encode(json.dumps({"object": "list", "data": models}).encode()).decode(),
        ANY_SERVICE: next(iter(services), DEFAULT_SERVICE),
    }


def key_of(name: str) -> str:
    return name.encode().hex().upper()


def names_file(entries: Mapping[str, str]) -> str:
    return "".join(f"{key} {value}\n" for key, value in entries.items())


def metrics(service: str) -> str:
    """The action that answers /gateway/metrics. The agent sets its variables, and again within 30 s of a reload."""
    series = {
        "setback_timestamp_seconds": {f'{{kind="{kind}"}}': kind for kind in SETBACKS},
        "switch_timestamp_seconds": {"": "switch"},
        "drained": {"": "is_drained"},
    }
    lines = []
    for name, explanation in METRICS.items():
        lines += [f"# HELP modelops_vllm_{name} {explanation}", f"# TYPE modelops_vllm_{name} gauge"]
        lines += [
            f"modelops_vllm_{name}{labels} %[var({variable(it, service)})]" for labels, it in series[name].items()
        ]
    text = json.dumps("\n".join([*lines, ""]))
    answer = f'return status 200 content-type "text/plain; version=0.0.4" lf-string {text}'
    return f"{answer} if {{ path /gateway/metrics }} {{ var({variable('revert', service)}) -m found }}"


def readiness(service: str) -> list[str]:
    """The actions that answer READY. `leaving` is a time, so that a switch which dies cannot keep the host out."""
    faults = (
        f"var({variable('drained', service)}) -m int 1",
        f"date,sub({variable('leaving', service)}) -m int lt 0",
        f"str({backend(service)}),nbsrv eq 0",
    )
    refusals = [f"deny deny_status 503 if {{ path {READY} }} {{ {fault} }}" for fault in faults]
    return [*refusals, f"return status 204 if {{ path {READY} }}"]


def _rules(service: str) -> list[str]:
    """haproxy.cfg has the same for `default`."""
    unavailable = "deny deny_status 503 if"
    rules = [metrics(service), f"{unavailable} {{ path /gateway/metrics }}", *readiness(service)]
    rules += [f"{unavailable} {{ var({variable('drained', service)}) -m int 1 }} !{{ path /metrics }}"]
    rules += [f"{unavailable} {{ var(txn.replica) -m str {slot} }} !{{ srv_is_up({slot}) }}" for slot in SLOTS]
    return [f"    http-request {rule}" for rule in rules]
