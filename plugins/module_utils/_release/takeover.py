"""Someone's own vLLM unit, which a switch stops, a rollback starts again and a commit disables. It is never edited."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import TypedDict

from .._checks import Check, check
from .._errors import Refusal
from .._host import network, processes, systemd

# Ports from here on are the kernel's choice, and differ at each start.
FIRST_EPHEMERAL_PORT = 32768


class Predecessor(TypedDict):
    unit: str
    was_running: bool
    ports: list[int]


def find(names: Iterable[str], *, must_exist: bool) -> list[Predecessor]:
    """Those of the named services that run, or start at boot."""
    found = []
    for name in (name for name in names if name.endswith(".service")):
        state = systemd.show(name, "LoadState", "ActiveState", "UnitFileState", "Transient")
        if state["LoadState"] == "not-found" and must_exist:
            remedy = "Correct vllm_service_take_over. `systemctl list-units --type=service` shows the names."
            raise Refusal(f"This host has no {name} to take over from.", remedy)
        if state["Transient"] == "yes":
            raise Refusal(f"{name} is transient, so a rollback could not start it again.", "Give it a unit file.")
        is_running = state["ActiveState"] in ("active", "activating", "reloading")
        if is_running or state["UnitFileState"] == "enabled":
            found.append(Predecessor(unit=name, was_running=is_running, ports=_ports(name)))
    return found


def names(predecessors: Iterable[Predecessor]) -> list[str]:
    return [each["unit"] for each in predecessors]


def retire(predecessors: list[Predecessor]) -> None:
    systemd.stop(names(predecessors))
    for name in names(predecessors):
        if systemd.show(name, "UnitFileState")["UnitFileState"] == "enabled":
            systemd.systemctl("disable", name)


def give_back(predecessors: list[Predecessor], say: Callable[[str], None], timeout: float) -> list[Check]:
    """Its key and its model's name are not known here, so open ports are all that can be waited for."""
    running = [each for each in predecessors if each["was_running"]]
    for name in names(running):
        say(f"starting {name} again")
        systemd.systemctl("start", "--no-block", name)
    deadline = time.monotonic() + timeout
    return [_wait_for(each, deadline) for each in running]


def _wait_for(predecessor: Predecessor, deadline: float) -> Check:
    name, ports = predecessor["unit"], predecessor["ports"]
    while True:
        state = systemd.show(name, "ActiveState", "SubState", "Job")
        if state["ActiveState"] == "active" and set(ports) <= set(_ports(name)):
            break
        has_ended = state["ActiveState"] in ("failed", "inactive") and not state["Job"]
        if has_ended or state["SubState"] == "auto-restart" or time.monotonic() > deadline:
            raise Refusal(f"{name} did not come back.", f"See `journalctl -u {name}`.")
        time.sleep(0.5)
    if not ports:
        return check("taken_over", "warn", f"{name} runs again. It has no port of its own to wait for.", "Try it.")
    return check("taken_over", "pass", f"{name} listens on port {', '.join(map(str, ports))} again.")


def _ports(name: str) -> list[int]:
    listening = network.listeners(processes.of_unit(name))
    return sorted({port for _address, port in listening if port < FIRST_EPHEMERAL_PORT})
