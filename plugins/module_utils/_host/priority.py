"""Makes this process, and those that it starts, give way to the model that is serving."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from .._base.commands import run
from .._base.errors import Refusal
from . import systemd

NICENESS = 10
WEIGHT = 10  # a service has 100


def give_way() -> None:
    """Which of these the kernel heeds depends on its schedulers and on the cgroup controllers in use."""
    pid = str(os.getpid())
    os.nice(NICENESS)
    with contextlib.suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(NICENESS), encoding="ascii")
    # Not the idle class, in which a busy disk would make a download look stalled.
    commands = [["ionice", "--class=best-effort", "--classdata=7", f"--pid={pid}"]]
    if os.geteuid() == 0 and systemd.is_running():
        # systemd-run cannot adopt a running process. A scope also takes it out of the login session.
        manager = ["org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"]
        scope = ["StartTransientUnit", "ssa(sv)a(sa(sv))", f"modelops-vllm-work-{pid}.scope", "fail"]
        properties = ["3", "PIDs", "au", "1", pid, "CPUWeight", "t", str(WEIGHT), "IOWeight", "t", str(WEIGHT)]
        commands.insert(0, ["busctl", "call", *manager, *scope, *properties, "0"])
    for command in commands:
        with contextlib.suppress(Refusal):
            run(command, timeout=10)
