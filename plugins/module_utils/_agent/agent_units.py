"""Installs the agent and the units that run it."""

from __future__ import annotations

from .._base.errors import Refusal
from .._host import haproxy, paths
from .._host.systemd import LAUNCHER, boot_link
from .._multinode import membership
from .._service import gateway, reconcile
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.group import NODE_UNIT, OLD_WORKERS_UNIT
from .._switch import jobs

WATCHDOG_TIMER = "vllm-watchdog.timer"
TIMERS = (jobs.REVERT_TIMER, WATCHDOG_TIMER)
NAMES = (*TIMERS, jobs.UNIT, NODE_UNIT, OLD_WORKERS_UNIT, "vllm-revert.service", "vllm-watchdog.service")

SERVICE = """\
# Managed by modelops.vllm.
[Unit]
Description={description}
After=network-online.target vllm-gateway.service
StartLimitIntervalSec=0

[Service]
Type={type}
ExecStart={command}
SyslogIdentifier=modelops-vllm
{extra}"""

ALWAYS = "Restart=always\nRestartSec=2\n\n[Install]\nWantedBy=multi-user.target\n"

TIMER = """\
# Managed by modelops.vllm.
[Unit]
Description={description}

[Timer]
OnActiveSec={seconds}
OnUnitInactiveSec={seconds}
AccuracySec=1

[Install]
WantedBy=timers.target
"""


def render(python: str, hang_timeout: int) -> dict[str, str]:
    def service(description: str, command: str, kind: str = "oneshot") -> str:
        # A timer's routine runs stay out of the journal.
        extra = "LogLevelMax=notice\nSyslogLevel=warning\n" if kind == "oneshot" else ""
        line = f"{LAUNCHER} {python} -I {paths.AGENT} {command}"
        return SERVICE.format(description=description, type=kind, command=line, extra=extra)

    revert, watch = "Restore the last good vLLM release if a pivot was abandoned", "Restart a vLLM engine that hangs"
    return {
        jobs.UNIT: service("Switch between vLLM releases", "job", "exec"),
        NODE_UNIT: service("Keep this node level with its vLLM group", "node", "exec") + ALWAYS,
        OLD_WORKERS_UNIT: service("Wait for the workers to leave the vLLM group's last run", "muster"),
        "vllm-revert.service": service(revert, "revert"),
        jobs.REVERT_TIMER: TIMER.format(description=revert, seconds=5),
        "vllm-watchdog.service": service(watch, f"watchdog {hang_timeout}"),
        WATCHDOG_TIMER: TIMER.format(description=watch, seconds=min(30, max(1, hang_timeout // 4))),
    }


def own_names(host: Host) -> list[str]:
    """Of the agent's and the gateway's names, those that no unit of someone else's has."""
    return [name for name in (*NAMES, haproxy.UNIT) if not host.systemd.is_foreign(name)]


def require_names(host: Host) -> None:
    """The gateway's name too, since the agent starts, stops and reloads that unit."""
    host.systemd.require_own([haproxy.UNIT, *NAMES])


def are_armed(host: Host) -> bool:
    is_enabled = all(host.disk.is_link(boot_link(timer, "timers.target")) for timer in TIMERS)
    return is_enabled and host.systemd.is_active(WATCHDOG_TIMER)


def replace_program(store: ServiceStore, program: bytes, token: str | None) -> bool:
    """An older agent cannot read today's record or jobs, so this comes before any write of those."""
    host = store.host
    if host.disk.read_bytes(paths.AGENT) == program:
        return False
    with host.mutex():
        host.lease.require_free(token)
        if jobs.is_under_way(host):
            raise Refusal("The host is still finishing or undoing an earlier pivot.", jobs.WAIT_FOR_IT)
        host.disk.write(paths.AGENT, program)
    if membership.load(host):
        host.systemd.systemctl("restart", NODE_UNIT)
    return True


def ensure(
    store: ServiceStore,
    program: bytes,
    guard: bytes,
    python: str,
    hang_timeout: int,
    *,
    token: str | None,
    dry_run: bool,
) -> tuple[bool, list[dict[str, str]]]:
    """Whether anything differs, and the diffs of the units that do."""
    host, disk = store.host, store.host.disk
    require_names(host)
    guard = f"#!{python} -I\n".encode() + guard
    has_programs = (disk.read_bytes(paths.AGENT), disk.read_bytes(paths.GUARD)) == (program, guard)
    mended: list[str] = []
    units = {paths.UNITS / name: text for name, text in render(python, hang_timeout).items()}
    stale = {path: text for path, text in units.items() if disk.read(path) != text}
    needs_systemd = bool(stale) or not are_armed(host)
    diffs = [disk.diff(path, text) for path, text in stale.items()]
    if not dry_run:
        replace_program(store, program, token)
        disk.write(paths.GUARD, guard, mode=0o755)
        # The gateway's role may follow without a pivot, and its reload must find the right routes on disk.
        with host.mutex():
            mended = [] if jobs.is_under_way(host) else reconcile.mend_all(store)
        if not disk.exists(paths.GATEWAY_SERVERS):
            gateway.persist(host, store.current())
        if not disk.read(paths.GATEWAY_NAMES):
            gateway.persist_names(host, store.current())
        for path, text in stale.items():
            disk.write(path, text)
        if needs_systemd:
            host.systemd.systemctl("enable", *TIMERS)
            host.systemd.systemctl("restart", WATCHDOG_TIMER)
    return needs_systemd or bool(mended) or not has_programs, diffs
