"""Someone's own vLLM unit, which a switch stops, a rollback starts again and a commit disables. It is never edited."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._base.checks import Check, check
from .._base.errors import Refusal
from .._base.events import Emit, Phase
from .._service.host import Host
from .._spec.deployment import Predecessor

# Ports from here on are the kernel's choice, and differ at each start.
FIRST_EPHEMERAL_PORT = 32768


def find(host: Host, names: Iterable[str], *, must_exist: bool) -> tuple[Predecessor, ...]:
    """Those of the named services that run, or start at boot."""
    found = []
    for name in (name for name in names if name.endswith(".service")):
        state = host.systemd.show(name, "LoadState", "ActiveState", "UnitFileState", "Transient")
        if state["LoadState"] == "not-found" and must_exist:
            remedy = "Correct vllm_service_take_over. `systemctl list-units --type=service` shows the names."
            raise Refusal(f"This host has no {name} to take over from.", remedy)
        if state["Transient"] == "yes":
            raise Refusal(f"{name} is transient, so a rollback could not start it again.", "Give it a unit file.")
        is_running = state["ActiveState"] in ("active", "activating", "reloading")
        if is_running or state["UnitFileState"] == "enabled":
            found.append(Predecessor(unit=name, was_running=is_running, ports=_ports(host, name)))
    return tuple(found)


def names(predecessors: Iterable[Predecessor]) -> list[str]:
    return [each.unit for each in predecessors]


def stop(host: Host, predecessors: Sequence[Predecessor], emit: Emit) -> None:
    if predecessors:
        emit(Phase.STOP, f"stopping {', '.join(names(predecessors))}")
        host.systemd.stop(names(predecessors))


def retire(host: Host, predecessors: Sequence[Predecessor]) -> None:
    host.systemd.stop(names(predecessors))
    for name in names(predecessors):
        if host.systemd.show(name, "UnitFileState")["UnitFileState"] == "enabled":
            host.systemd.systemctl("disable", name)


def give_back(host: Host, predecessors: Sequence[Predecessor], emit: Emit, timeout: float) -> list[Check]:
    """Its key and its model's name are not known here, so open ports are all that can be waited for."""
    running = [each for each in predecessors if each.was_running]
    for name in names(running):
        emit(Phase.RESTORE, f"starting {name} again")
        host.systemd.systemctl("start", "--no-block", name)
    deadline = host.clock.monotonic() + timeout
    return [_wait_for(host, each, deadline) for each in running]


def _wait_for(host: Host, predecessor: Predecessor, deadline: float) -> Check:
    name, ports = predecessor.unit, predecessor.ports
    while True:
        state = host.systemd.show(name, "ActiveState", "SubState", "Job")
        if state["ActiveState"] == "active" and set(ports) <= set(_ports(host, name)):
            break
        has_ended = state["ActiveState"] in ("failed", "inactive") and not state["Job"]
        if has_ended or state["SubState"] == "auto-restart" or host.clock.monotonic() > deadline:
            raise Refusal(f"{name} did not come back.", f"See `journalctl -u {name}`.")
        host.clock.sleep(0.5)
    if not ports:
        return check("taken_over", "warn", f"{name} runs again. It has no port of its own to wait for.", "Try it.")
    return check("taken_over", "pass", f"{name} listens on port {', '.join(map(str, ports))} again.")


def _ports(host: Host, name: str) -> list[int]:
    listening = host.network.listeners(host.systemd.pids(name))
    return sorted({port for _address, port in listening if port < FIRST_EPHEMERAL_PORT})
