"""Holds each start of a group's head until its workers have left the run before.

A rank that is left over keeps dialling the head's port, and would join the new run with the old release.
"""

from __future__ import annotations

import syslog
from collections.abc import Iterable

from .._service.host import Host
from .._spec.group import Group

PATIENCE = 90  # longer than a release's unit may take to stop


def wait_for_workers_to_stop(host: Host, groups: Iterable[Group], patience: float = PATIENCE) -> list[str]:
    """The workers that still ran when it gave up. A silent one is not waited for: the start will miss it."""
    waiting = {node.name: (group, node) for group in groups for node in group.workers}
    deadline = host.clock.monotonic() + patience
    while waiting := {name: at for name, at in waiting.items() if (host.nodes.ask(*at) or {}).get("is_running")}:
        if host.clock.monotonic() > deadline:
            host.systemd.log(f"{', '.join(waiting)} did not stop within {patience:g} s.", syslog.LOG_WARNING)
            break
        host.clock.sleep(0.1)
    return list(waiting)
