"""Takes the first part of a start out of the outage of a switch in place.

vLLM imports itself twice and reads the model's config and tokenizer before it opens a GPU. The candidate does that
while the current release still serves, and is then paused until the cards are free. If anything goes otherwise, it is
stopped, and starts from the beginning once they are.
"""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from .._errors import Refusal
from .._host import gpus, systemd
from . import record
from .record import Deployment

# The engine logs this, and then needs a second or more to import its worker.
LAST_LINE_WITHOUT_A_GPU = "Initializing a V1 LLM engine"
TOO_FAR = re.compile(r"world_size=\d+ rank=|vLLM is using nccl|Starting to load model|Loading safetensors")
CAN_HIDE_THAT_LINE = ("VLLM_LOGGING_LEVEL", "VLLM_LOGGING_CONFIG_PATH", "VLLM_CONFIGURE_LOGGING")
LINES = 200
LOOK_AT_CARDS_EVERY = 0.5


class HeadStart:
    def __init__(self, candidate: Deployment, say: Callable[[str], None]) -> None:
        self.candidate = candidate
        self.say = say
        self.paused: list[str] = []
        self.seconds = 0.0

    def take(self, current: Deployment | None, timeout: float) -> None:
        if not (timeout > 0 and self._is_possible(current)):
            return
        units, began = record.units(self.candidate), time.monotonic()
        self.say(f"importing vLLM while {record.label(current)} still serves")
        systemd.systemctl("start", *units)
        try:
            setback = self._pause_each(units, began + timeout) or _on_a_card(units)
        except Refusal as refusal:
            setback = refusal.cause
        if setback:
            self.say(f"it will start from the beginning, since {setback}")
            self.paused.clear()
            for unit in units:
                _signal(unit, "SIGKILL")  # it must not go on, and has nothing to save
            systemd.stop(units)
        else:
            self.seconds = time.monotonic() - began

    def resume(self) -> None:
        while self.paused:
            _signal(self.paused.pop(), "SIGCONT")

    def _is_possible(self, current: Deployment | None) -> bool:
        release, serving = self.candidate["release"], record.units(current)
        # The nodes of a group wait for each other, and only its head logs the line.
        if "group" in release or any(name in release["env"] for name in CAN_HIDE_THAT_LINE):
            return False
        is_another = serving != record.units(self.candidate)
        return bool(self.candidate["replicas"][0]["gpus"]) and is_another and any(map(systemd.is_active, serving))

    def _pause_each(self, units: list[str], deadline: float) -> str:
        """Why not all of them could be paused in time, or nothing."""
        invocations = {unit: systemd.invocation(unit) for unit in units}
        # nvidia-smi can take longer than the moment in which a unit has to be paused, so it runs beside this loop.
        pool = ThreadPoolExecutor(1)
        try:
            look, looked_at = pool.submit(_on_a_card, units), time.monotonic()
            while running := [unit for unit in units if unit not in self.paused]:
                for unit in running:
                    if setback := self._pause_if_due(unit, invocations[unit], deadline):
                        return setback
                if look.done() and look.result():
                    return look.result()
                if look.done() and time.monotonic() > looked_at + LOOK_AT_CARDS_EVERY:
                    look, looked_at = pool.submit(_on_a_card, units), time.monotonic()
                time.sleep(0.05)
        finally:
            pool.shutdown(wait=False)
        return ""

    def _pause_if_due(self, unit: str, invocation: str, deadline: float) -> str:
        log = "".join(systemd.journal(invocation, last=LINES))
        if not systemd.is_active(unit) or systemd.invocation(unit) != invocation:
            return "it exited"
        if TOO_FAR.search(log):
            return "it went on to the GPUs"
        if LAST_LINE_WITHOUT_A_GPU in log:
            systemd.systemctl("kill", "--signal=SIGSTOP", unit)
            self.paused.append(unit)
        elif time.monotonic() > deadline:
            return "it ran out of vllm_service_head_start_timeout"
        return ""


def _signal(unit: str, name: str) -> None:
    with contextlib.suppress(Refusal):  # it has died, which the wait for its start will explain
        systemd.systemctl("kill", f"--signal={name}", unit)


def _on_a_card(units: list[str]) -> str:
    """Such an engine takes memory from the one that serves, and may have noted how little was free."""
    holds = any(holder["unit"] in units for gpu in gpus.survey() for holder in gpu["holders"])
    return "it has opened a GPU" if holds else ""
