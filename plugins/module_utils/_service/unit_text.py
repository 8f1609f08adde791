"""The text of one replica's systemd unit."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from .._engine.runtimes import Runtime
from .._host import cell, processes, systemd
from .._spec import versions
from .._spec.deployment import Deployment, Replica
from .._spec.group import OLD_WORKERS_UNIT
from .._spec.layout import Layout
from .._spec.options import to_argv
from .._spec.release import DEFAULT_SERVICE, Release
from . import confinement
from .host import Host

MARK = "# A release of modelops.vllm. Change its profile and pivot: an edit here counts as drift."
SERVICE = "# It belongs to the service "

# Left out because CUDA needs what they take: PrivateDevices, ProtectClock (it closes /dev too),
# MemoryDenyWriteExecute (run-time kernels), ProcSubset (/proc/driver/nvidia) and PrivateUsers.
TEMPLATE = """\
{mark}
[Unit]
Description=vLLM {title}
Wants=network-online.target
After=network-online.target nvidia-persistenced.service nvidia-fabricmanager.service
{order}RequiresMountsFor={mounts}
# Long enough to hold several starts of a large model.
StartLimitIntervalSec=2h
StartLimitBurst=5

[Service]
Type=exec
User={user}
WorkingDirectory={home}
{environment}
{before}ExecStart={command}
SyslogIdentifier=vllm
{restart}
KillMode=mixed
TimeoutStopSec={stop_seconds}
{cleanup}
LimitNOFILE=1048576
LimitMEMLOCK=infinity
TasksMax=infinity

NoNewPrivileges=yes
CapabilityBoundingSet=
ProtectSystem=strict
{view}
ReadOnlyPaths=-/run/lock
ProtectHome=read-only
PrivateTmp=yes
ProtectControlGroups=yes
{filters}
UMask=0027

[Install]
WantedBy=multi-user.target
"""

# Under NoNewPrivileges, CUDA cannot run this setuid helper itself to create /dev/nvidia-uvm after a boot.
CREATE_DEVICES = "ExecStartPre=-+/usr/bin/nvidia-modprobe -u -c 0\n"
AFTER_OLD_WORKERS = f"Wants={OLD_WORKERS_UNIT}\nAfter={OLD_WORKERS_UNIT}\n"
CLEANUP = "# A killed server leaves its message queues in /dev/shm.\nRemoveIPC=yes"
NO_CLEANUP = "# The account is not the collection's, and its other programs may use shared memory too.\nRemoveIPC=no"
RESTART = "# vLLM exits with status 0 when its engine dies.\nRestart=always\nRestartSec=5"
RESTART_OF_WORKER = "# vllm-node.service starts this whenever the group's head starts.\nRestart=no"
BYTES_PER_COMPILER = 8 << 30
# vLLM ends within seconds or not at all: it misses a SIGTERM that comes during its start, and a rollback waits for it.
STOP_SECONDS = 15


class Seat(NamedTuple):
    """Where on a host one replica runs."""

    port: int
    gpus: list[int]
    uuids: list[str]


def render(host: Host, release: Release, number: int, seat: Seat, auto_fixes: Mapping[str, Any]) -> Replica:
    name = re.sub(r"[^a-z0-9.]+", "-", release.name.lower()).strip("-")[:120]
    engine, group = release.engine["path"], release.group
    arguments = [release.model.path, f"--host={release.address}", f"--port={seat.port}", *release.argv]
    arguments += [*to_argv(_in_order(auto_fixes)), *(group.arguments(Layout.parse(release.layout)) if group else [])]
    folders = dict.fromkeys([engine, release.home, *(snapshot.path for snapshot in release.weights)])
    runtime = host.supplies.runtime(release)
    text = TEMPLATE.format(
        mark=MARK if release.service == DEFAULT_SERVICE else f"{MARK}\n{SERVICE}{release.service}",
        title=f"{name}, layout {release.layout}, replica {number}",
        order=AFTER_OLD_WORKERS if group and not group.rank else "",
        mounts=systemd.quote_paths(folders),
        user=release.user,
        home=release.home,
        environment=environment_lines(_environment(release, runtime, seat)),
        view=runtime.unit_settings(release.home, [] if runtime.root.is_host else host.supplies.folders(release)),
        before=CREATE_DEVICES if seat.gpus else "",
        restart=RESTART_OF_WORKER if release.is_worker else RESTART,
        cleanup=CLEANUP if host.supplies.owns_account(release) else NO_CLEANUP,
        filters="\n".join(cell.FILTERS),
        stop_seconds=_stop_seconds(release.serve),
        command=f"{runtime.command()} serve{argument_lines(arguments)}",
    )
    unit = f"vllm-{name}-{release.layout}-r{number}-{release.id}.service"
    return Replica(unit=unit, port=seat.port, gpus=seat.gpus, uuids=seat.uuids, text=text)


def service_of(text: str) -> str:
    found = re.search(rf"^{SERVICE}([\w-]+)$", text, re.MULTILINE)
    return found[1] if found else DEFAULT_SERVICE


def rendered_again(host: Host, deployment: Deployment) -> Deployment:
    """With today's text in its units, which keep their names and seats."""
    replicas = []
    for number, each in enumerate(deployment.replicas):
        today = render(host, deployment.release, number, Seat(each.port, each.gpus, each.uuids), deployment.auto_fixes)
        replicas.append(replace(each, text=today.text))
    return replace(deployment, replicas=tuple(replicas))


def set_apart(replica: Replica) -> Replica:
    """Under a name that the same release's committed unit cannot have, since that has another port."""
    return replace(replica, unit=f"{replica.unit.removesuffix('.service')}-{replica.port}.service")


def is_confined(host: Host, deployment: Deployment) -> bool:
    """Whether its stored text has all that keeps an engine's ports on loopback."""
    lines = environment_lines(_confining(deployment.release, host.supplies.runtime(deployment.release))).splitlines()
    return all(line in each.text for each in deployment.replicas for line in lines)


def argument_lines(arguments: Iterable[str]) -> str:
    return "".join(f" \\\n    {systemd.quote_argument(argument)}" for argument in arguments)


def environment_lines(variables: Mapping[str, str]) -> str:
    return "\n".join(f"Environment={systemd.quote(f'{name}={value}')}" for name, value in variables.items())


def _in_order(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As the record stores them, so that a release gives the same text before and after it was stored."""
    return dict(sorted(settings.items()))


def _stop_seconds(serve: Mapping[str, Any]) -> int:
    drain = str(serve.get("shutdown-timeout"))
    return STOP_SECONDS + (int(drain) if drain.isdecimal() else 0)


def _confining(release: Release, runtime: Runtime) -> dict[str, str]:
    return confinement.environment(replace(release, env={**runtime.own_variables(), **release.env}))


def _environment(release: Release, runtime: Runtime, seat: Seat) -> dict[str, str]:
    variables = {
        **_in_order(runtime.own_variables()),
        "HOME": release.home,
        "HF_HUB_OFFLINE": "1",
        "VLLM_NO_USAGE_STATS": "1",
        "DO_NOT_TRACK": "1",
        "PYTHONUNBUFFERED": "1",
        "VLLM_ENGINE_READY_TIMEOUT_S": "3600",
        # Left to torch, its place depends on whether a start compiles, so the next one builds the same kernels again.
        "TRITON_CACHE_DIR": f"{release.home}/.triton/cache",
        # ninja's default of one compiler a core runs a host out of RAM.
        "MAX_JOBS": str(max(1, processes.memory_bytes("MemTotal") // BYTES_PER_COMPILER // 2)),
        **_in_order(release.env),
        **runtime.search_paths(release.env),
        **_confining(release, runtime),
    }
    if seat.gpus:
        # An index moves to another card when one drops off the bus, but older engines read nothing else.
        takes_uuids = versions.parse(release.engine["version"]) >= versions.TAKES_GPU_UUIDS
        # vLLM's check of peer access names a file after the devices, and six UUIDs are too long for a name.
        checks_peers = release.env.get("VLLM_SKIP_P2P_CHECK", "1") != "1"
        devices = ",".join(seat.uuids if takes_uuids and not checks_peers else map(str, seat.gpus))
        variables.update(CUDA_DEVICE_ORDER="PCI_BUS_ID", CUDA_VISIBLE_DEVICES=devices)
    return variables
