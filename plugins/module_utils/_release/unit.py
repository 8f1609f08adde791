"""The systemd unit of one replica."""

from __future__ import annotations

import contextlib
import pwd
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .. import _files
from .._commands import run
from .._engine import versions
from .._engine.options import to_argv
from .._host import machine, paths, processes, systemd
from . import confinement, group, muster, record
from .layout import Layout
from .record import Deployment, Release, Replica

MARK = "# A release of modelops.vllm. Change its profile and pivot: an edit here counts as drift."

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
# A killed server leaves its message queues in /dev/shm.
RemoveIPC=yes
LimitNOFILE=1048576
LimitMEMLOCK=infinity
TasksMax=infinity

NoNewPrivileges=yes
CapabilityBoundingSet=
ProtectSystem=strict
ReadWritePaths={home}
ReadOnlyPaths=-/run/lock
ProtectHome=read-only
PrivateTmp=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK AF_IB
SystemCallArchitectures=native
UMask=0027

[Install]
WantedBy=multi-user.target
"""

# Under NoNewPrivileges, CUDA cannot run this setuid helper itself to create /dev/nvidia-uvm after a boot.
CREATE_DEVICES = "ExecStartPre=-+/usr/bin/nvidia-modprobe -u -c 0\n"
AFTER_MUSTER = f"Wants={muster.UNIT}\nAfter={muster.UNIT}\n"
RESTART = "# vLLM exits with status 0 when its engine dies.\nRestart=always\nRestartSec=5"
RESTART_OF_WORKER = "# vllm-node.service starts this whenever the group's head starts.\nRestart=no"
# A drop-in, so that it also guards a unit whose stored text must stay as it is.
GUARD = """\
# Managed by modelops.vllm. It keeps an engine from starting that is no longer the build that passed its gates.
[Service]
ExecCondition=+{program}{arguments}
# It may have to read the whole engine.
TimeoutStartSec=15min
"""
ENDPOINT = re.compile(r"--host=([\d.]+).*?--port=(\d+)", re.DOTALL)
BYTES_PER_COMPILER = 8 << 30
# vLLM ends within seconds or not at all: it misses a SIGTERM that comes during its start, and a rollback waits for it.
STOP_SECONDS = 15


class Seat(NamedTuple):
    """Where on a host one replica runs."""

    port: int
    gpus: list[int]
    uuids: list[str]


def render(release: Release, release_id: str, number: int, seat: Seat, cures: Mapping[str, Any]) -> Replica:
    name = re.sub(r"[^a-z0-9.]+", "-", release["name"].lower()).strip("-")[:120]
    engine, model = release["engine"]["path"], release["snapshots"][0]["path"]
    arguments = [model, f"--host={release['address']}", f"--port={seat.port}", *release["argv"], *to_argv(cures)]
    in_group = release.get("group")
    arguments += group.arguments(in_group, Layout.parse(release["layout"])) if in_group else []
    folders = dict.fromkeys([engine, release["home"], *(snapshot["path"] for snapshot in release["snapshots"])])
    text = TEMPLATE.format(
        mark=MARK,
        title=f"{name}, layout {release['layout']}, replica {number}",
        order=AFTER_MUSTER if in_group and not in_group["rank"] else "",
        mounts=" ".join(folders),
        user=release["user"],
        home=release["home"],
        environment=environment_lines(_environment(release, seat)),
        before=CREATE_DEVICES if seat.gpus else "",
        restart=RESTART_OF_WORKER if in_group and in_group["rank"] else RESTART,
        stop_seconds=_stop_seconds(release["serve"]),
        command=f"{engine}/bin/vllm serve{argument_lines(arguments)}",
    )
    unit = f"vllm-{name}-{release['layout']}-r{number}-{release_id}.service"
    return Replica(unit=unit, port=seat.port, gpus=seat.gpus, uuids=seat.uuids, text=text)


def argument_lines(arguments: Iterable[str]) -> str:
    return "".join(f" \\\n    {systemd.quote_argument(argument)}" for argument in arguments)


def environment_lines(variables: Mapping[str, str]) -> str:
    return "\n".join(f"Environment={systemd.quote(f'{name}={value}')}" for name, value in variables.items())


def _stop_seconds(serve: Mapping[str, Any]) -> int:
    drain = str(serve.get("shutdown-timeout"))
    return STOP_SECONDS + (int(drain) if drain.isdecimal() else 0)


def _environment(release: Release, seat: Seat) -> dict[str, str]:
    variables = {
        "HOME": release["home"],
        "HF_HUB_OFFLINE": "1",
        "VLLM_NO_USAGE_STATS": "1",
        "DO_NOT_TRACK": "1",
        "PYTHONUNBUFFERED": "1",
        "VLLM_ENGINE_READY_TIMEOUT_S": "3600",
        # Left to torch, its place depends on whether a start compiles, so the next one builds the same kernels again.
        "TRITON_CACHE_DIR": f"{release['home']}/.triton/cache",
        # ninja's default of one compiler a core runs a host out of RAM.
        "MAX_JOBS": str(max(1, processes.memory_bytes("MemTotal") // BYTES_PER_COMPILER // 2)),
        **release["env"],
        "PATH": f"{release['engine']['path']}/bin:{release['env'].get('PATH', machine.PATH)}",
        **confinement.environment(release),
    }
    if seat.gpus:
        # An index moves to another card when one drops off the bus, but older engines read nothing else.
        takes_uuids = versions.parse(release["engine"]["version"]) >= versions.TAKES_GPU_UUIDS
        devices = ",".join(seat.uuids if takes_uuids else map(str, seat.gpus))
        variables.update(CUDA_DEVICE_ORDER="PCI_BUS_ID", CUDA_VISIBLE_DEVICES=devices)
    return variables


def installed() -> list[str]:
    """The release units on disk. Anyone else's vllm-*.service is not among them."""
    return sorted(path.name for path in paths.UNITS.glob("vllm-*.service") if _files.read_text(path).startswith(MARK))


def others(deployment: Deployment | None, replaced: Deployment | None = None) -> list[str]:
    """The release units besides this deployment's. Those that it replaced count even if edited or deleted."""
    return sorted({*installed(), *record.units(replaced)} - set(record.units(deployment)))


def running(current: Deployment | None) -> dict[str, tuple[str, int]]:
    """The address and port of each release unit that runs or is about to."""
    found = {}
    recorded = {replica["unit"]: replica["text"] for replica in current["replicas"]} if current else {}
    for name in others(None, current):
        state = systemd.show(name, "ActiveState", "MainPID")
        if state["ActiveState"] in ("active", "activating"):
            # The process knows best, since its unit may have been edited after it began.
            said = [*processes.command_line(int(state["MainPID"])), text_of(name), recorded.get(name, "")]
            if endpoint := ENDPOINT.search(" ".join(said)):
                found[name] = endpoint[1], int(endpoint[2])
    return found


def text_of(name: str) -> str:
    return _files.read_text(paths.UNITS / name)


def is_intact(replica: Replica) -> bool:
    return text_of(replica["unit"]) == replica["text"]


def runs_an_edit(replica: Replica) -> bool:
    """Whether its process was started from another text than the recorded one."""
    path = paths.UNITS / replica["unit"]
    if is_intact(replica) or not (path.exists() and systemd.is_active(path.name)):
        return False
    return path.stat().st_mtime < systemd.started_at(path.name)


def is_guarded(deployment: Deployment) -> bool:
    return all(_files.read_text(path) == text for path, text in _guards(deployment).items())


def guard(deployment: Deployment) -> None:
    _install(_guards(deployment))


def _guards(deployment: Deployment) -> dict[Path, str]:
    if "build" not in deployment:
        return {}
    engine = deployment["release"]["engine"]
    arguments = argument_lines([engine["path"], deployment["build"], str(engine["version"])])
    text = GUARD.format(program=paths.GUARD, arguments=arguments)
    return dict.fromkeys(map(_guard_file, record.units(deployment)), text)


def _guard_file(name: str) -> Path:
    return paths.GUARD_DROP_INS / f"{name}.d" / "modelops-vllm-engine.conf"


def write(deployment: Deployment, but: Collection[str] = ()) -> None:
    _make_home(Path(deployment["release"]["home"]), deployment["release"]["user"])
    # Only if it is used, so that a unit from before the plugin can be restored on a full disk.
    if str(paths.PLUGIN) in deployment["replicas"][0]["text"]:
        confinement.install_plugin()
    units = {paths.UNITS / each["unit"]: each["text"] for each in deployment["replicas"] if each["unit"] not in but}
    _install({**_guards(deployment), **units})


def _install(files: Mapping[Path, str]) -> None:
    # A list, so that every file is written before any() decides.
    written = [_files.write(path, text) for path, text in files.items()]
    if any(written):
        systemd.systemctl("daemon-reload")


def _make_home(home: Path, user: str) -> None:
    """Only the last folder is the account's, so it cannot redirect root with a link on the way there."""
    home.parent.mkdir(parents=True, exist_ok=True)
    home.mkdir(mode=0o750, exist_ok=True)
    account = pwd.getpwnam(user)
    if home.stat().st_uid != account.pw_uid:
        run(["chown", "--recursive", f"{account.pw_uid}:{account.pw_gid}", home])


def start_at_boot(only: list[str]) -> None:
    if unwanted := [unit for unit in installed() if unit not in only and systemd.boot_link(unit).is_symlink()]:
        systemd.systemctl("disable", "--no-reload", *unwanted)
    if absent := [unit for unit in only if not systemd.boot_link(unit).is_symlink()]:
        systemd.systemctl("enable", *absent)


def remove(units: list[str]) -> None:
    systemd.stop(units)
    for unit in units:
        systemd.boot_link(unit).unlink(missing_ok=True)
        (paths.UNITS / unit).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # it had no guard, or has someone's own drop-in beside it
            _guard_file(unit).unlink()
            _guard_file(unit).parent.rmdir()
    if units:
        systemd.systemctl("daemon-reload")
