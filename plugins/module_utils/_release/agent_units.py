"""Installs the agent and the units that run it."""

from __future__ import annotations

from .. import _files
from .._host import paths, systemd
from . import enrolment, gateway, jobs, muster, reconcile, record

WATCHDOG_TIMER = "vllm-watchdog.timer"
TIMERS = (jobs.REVERT_TIMER, WATCHDOG_TIMER)
NAMES = (*TIMERS, jobs.UNIT, enrolment.UNIT, muster.UNIT, "vllm-revert.service", "vllm-watchdog.service")

SERVICE = """\
# Managed by modelops.vllm.
[Unit]
Description={description}
After=network-online.target vllm-gateway.service
StartLimitIntervalSec=0

[Service]
Type={type}
ExecStart={python} -I {agent} {command}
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
        return SERVICE.format(
            description=description, type=kind, python=python, agent=paths.AGENT, command=command, extra=extra
        )

    revert, watch = "Restore the last good vLLM release if a pivot was abandoned", "Restart a vLLM engine that hangs"
    return {
        jobs.UNIT: service("Switch between vLLM releases", "job", "exec"),
        enrolment.UNIT: service("Keep this node level with its vLLM group", "node", "exec") + ALWAYS,
        muster.UNIT: service("Wait for the workers to leave the vLLM group's last run", "muster"),
        "vllm-revert.service": service(revert, "revert"),
        jobs.REVERT_TIMER: TIMER.format(description=revert, seconds=5),
        "vllm-watchdog.service": service(watch, f"watchdog {hang_timeout}"),
        WATCHDOG_TIMER: TIMER.format(description=watch, seconds=min(30, max(1, hang_timeout // 4))),
    }


def ensure(
    program: bytes, guard: bytes, python: str, hang_timeout: int, *, dry_run: bool
) -> tuple[bool, list[dict[str, str]]]:
    """Whether anything differs, and the diffs of the units that do."""
    guard = f"#!{python} -I\n".encode() + guard
    has_guard = paths.GUARD.exists() and paths.GUARD.read_bytes() == guard
    mended: list[str] = []
    units = {paths.UNITS / name: text for name, text in render(python, hang_timeout).items()}
    stale = {path: text for path, text in units.items() if _files.read_text(path) != text}
    has_program = paths.AGENT.exists() and paths.AGENT.read_bytes() == program
    is_enabled = all(systemd.boot_link(timer, "timers.target").is_symlink() for timer in TIMERS)
    needs_systemd = bool(stale) or not is_enabled or not systemd.is_active(WATCHDOG_TIMER)
    diffs = [_files.diff(path, text) for path, text in stale.items()]
    if not dry_run:
        _files.write(paths.AGENT, program)
        _files.write(paths.GUARD, guard, mode=0o755)
        # The gateway's role may follow without a pivot, and its reload must find the right routes on disk.
        with _files.locked(paths.MUTEX):
            mended = [] if jobs.is_under_way() else reconcile.mend()
        if not paths.GATEWAY_SERVERS.exists():
            gateway.persist(record.load()["current"])
        for path, text in stale.items():
            _files.write(path, text)
        if needs_systemd:
            systemd.systemctl("enable", *TIMERS)
            systemd.systemctl("restart", WATCHDOG_TIMER)
        if not has_program and enrolment.load():
            systemd.systemctl("restart", enrolment.UNIT)
    return needs_systemd or bool(mended) or not (has_program and has_guard), diffs
