"""A router's settings and files, from its own variables and the hosts'."""

from __future__ import annotations

import ipaddress
import json
import re
from collections.abc import Mapping
from typing import Any

import jinja2

from ...module_utils._base import fs
from ...module_utils._base.errors import Refusal
from ...module_utils._host import accounts, paths
from ...module_utils._router.backends import Member
from ...module_utils._router.setup import PROCESSES
from ...module_utils._service.gateway_files import SCRIPTS
from .._variables import COLLECTION
from . import frontend, teams

ROLE = COLLECTION / "roles/vllm_gateway"
KEYS = ("api_key", "api_keys")

Settings = Mapping[str, Any]


def settings_of(router: str, own: Settings, hosts: Mapping[str, Settings]) -> dict[str, Any]:
    """Keys and routes that it has none of are the hosts'. It passes a client's key on, so they must know each."""
    found = {**own, "port": own["router_port"] or own["port"]}
    for names in (KEYS, ("extra_routes",)):
        given = next((each for each in (own, *hosts.values()) if any(each[name] for name in names)), own)
        found.update({name: given[name] for name in names})
    if router in hosts and found["port"] == hosts[router]["port"] and found["bind"] == hosts[router]["bind"]:
        raise Refusal(f"The gateway of {router} has the port {found['port']}.", "Set vllm_gateway_router_port.")
    for host, each in hosts.items():
        if _keys(each) and _keys(found) - _keys(each):
            cause = f"{router} would accept a key that {host} does not."
            raise Refusal(cause, "Set the keys once, for a group that holds the routers and the hosts.")
    return found


def member(router: str, host: str, seen: Mapping[str, Any], ssh_address: str, staged: dict[str, str]) -> Member:
    """`seen` is what vllm_gateway_info returned."""
    if not (seen["names"] or staged):
        return Member("", 0, {})
    if not seen["is_routable"]:
        raise Refusal(f"The gateway of {host} is from a version without routers.", "Run a pivot, which updates it.")
    if seen["bind"] in ("127.0.0.1", "::1") and host != router:
        raise Refusal(f"The gateway of {host} listens only on {seen['bind']}.", "Set vllm_gateway_bind for it.")
    address = ssh_address if ipaddress.ip_address(seen["bind"]).is_unspecified else seen["bind"]
    if not re.fullmatch(r"[\w.:-]+", address, re.ASCII):
        raise Refusal(f"{host} has the address {address!r}.", "Set vllm_gateway_bind to one that routers can reach.")
    return Member(address, seen["port"], seen["names"], staged, seen["certificate"], seen["issued_to"])


def wanted(settings: Settings) -> dict[str, Any]:
    """All for the module vllm_router that depends only on the settings."""
    scripts = {name: (ROLE / "files" / name).read_text(encoding="utf-8") for name in SCRIPTS}
    known = {"vars": settings, "policy": frontend.of(settings), "dir": str(paths.ROUTER), "user": accounts.GATEWAY}
    known["files"] = f"-f {paths.ROUTER}/haproxy.cfg -f {paths.ROUTER}/servers.cfg"
    kinds = (("Router of large requests to vLLM", "Environment=LARGE_BODIES=1"), ("Router to vLLM", ""))
    return {
        "files": {"haproxy.cfg": _render("router.cfg.j2", known), **scripts},
        "units": {
            f"{name}.service": _render(
                "vllm-gateway.service.j2", {**known, "unit_is": {"name": name, "title": title, "extra": extra}}
            )
            for name, (title, extra) in zip(PROCESSES, kinds)
        },
        "tls_files": [settings[name] for name in ("tls_certificate", "tls_key") if settings[name]],
    }


def hashes(settings: Settings) -> dict[str, str]:
    found = {
        "key.sha256": settings["api_key"] and fs.digest_of(settings["api_key"].encode()),
        "teams.map": teams.keys_file(teams.read(settings["api_keys"])),
    }
    return {name: f"{text}\n" for name, text in found.items() if text}


def _keys(settings: Settings) -> set[str]:
    return {settings["api_key"], *(each.key for each in teams.read(settings["api_keys"]))} - {""}


def _render(template: str, known: Mapping[str, Any]) -> str:
    """As Ansible renders the same templates for a host's gateway."""
    loader = jinja2.FileSystemLoader(ROLE / "templates")
    how: dict[str, Any] = {"trim_blocks": True, "keep_trailing_newline": True, "undefined": jinja2.StrictUndefined}
    environment = jinja2.Environment(loader=loader, **how)  # noqa: S701
    environment.filters["to_json"] = json.dumps
    return environment.get_template(template).render({f"__vllm_gateway_{name}": it for name, it in known.items()})
