"""What a router knows of the hosts, and the backends that it makes of that.

It knows which host may have a name. Whether one has it now, it learns by polling, so a switch needs no word to it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._base import fs
from .._host import paths
from .._service import gateway_files as files

MOST_RETRIES = 8
LARGE = """\
backend large
    retry-on conn-failure
    # Each of these takes a large buffer there.
    server large /run/vllm-router-large/requests.sock no-check maxconn 128
"""


@dataclass(frozen=True)
class Member:
    address: str
    port: int
    names: dict[str, str]  # the service of each name that it serves
    staged: dict[str, str] = field(default_factory=dict)  # likewise, of those that it is about to
    certificate: str = ""  # its gateway's, if that has TLS
    issued_to: str = ""  # a name in that, if an authority has signed it


def server_name(host: str) -> str:
    plain = re.sub(r"[^\w.-]", "_", host, flags=re.ASCII)
    return plain if plain == host else f"{plain}-{fs.fingerprint(host)[:6]}"


def trust_file(host: str) -> str:
    return f"trust-{server_name(host)}.pem"


def render(members: Mapping[str, Member]) -> dict[str, str]:
    """Names that come and go together share a backend, and so one poll of each host."""
    owners: dict[str, str] = {}
    places: dict[str, list[tuple[str, str, bool, bool]]] = {}
    for host, each in sorted(members.items()):
        for name, service in {**each.staged, **each.names}.items():
            owners.setdefault(name, service)
            places.setdefault(name, []).append((host, service, name in each.names, name in each.staged))
    groups: dict[str, list[str]] = {}
    for name in sorted(places):
        # A service's own name outlives every release, also one that this router never hears of.
        groups.setdefault(name if name == owners[name] else str(places[name]), []).append(name)
    sections, routes = [LARGE], {}
    for number, names in enumerate(groups.values()):
        routes.update({f"backend-{files.key_of(name)}": f"model-{number}" for name in names})
        sections.append(_backend(f"model-{number}", names[0], {it[0]: members[it[0]] for it in places[names[0]]}))
    served = dict.fromkeys(name for each in members.values() for name in each.names)
    return {
        "servers.cfg": "\n".join(sections),
        "names.map": files.names_file({**routes, **files.by_name(owners, served)}),
    }


def _backend(backend: str, name: str, members: Mapping[str, Member]) -> str:
    lines = [
        "balance leastconn",
        f"retries {min(MOST_RETRIES, len(members) + 1)}",
        "option httpchk",
        f"http-check send meth GET uri {files.READY} hdr {files.MODEL_HEADER} {files.key_of(name)}",
        "use-server %[var(txn.replica)] if { var(txn.replica) -m len gt 0 }",
        *(f"server {server_name(host)} {it.address}:{it.port}{_tls(host, it)}" for host, it in members.items()),
    ]
    return "".join([f"backend {backend}\n", *(f"    {line}\n" for line in lines)])


def _tls(host: str, member: Member) -> str:
    if not member.certificate:
        return ""
    named = f" verifyhost {member.issued_to}" if member.issued_to else ""
    return f" ssl verify required ca-file {paths.ROUTER / trust_file(host)}{named}"
