"""Takes the first part of a start out of the outage of a switch in place.

vLLM imports itself twice and reads the model's config and tokenizer before it opens a GPU. The candidate does that
while the current release still serves, and is then paused until the cards are free. If anything goes otherwise, it is
stopped, and starts from the beginning once they are. On a host without cards, it waits in the same way for the memory.

The release that was stopped does the same while the candidate starts, which shortens a rollback.
"""

from __future__ import annotations

import math
import re
from concurrent.futures import Future

from .._base.errors import Refusal
from .._base.events import Emit, Phase
from .._service.host import Host
from .._service.unit import takes_turns
from .._spec.deployment import Deployment, label, units

# The engine logs this, and then needs a second or more to import its worker.
LAST_LINE_WITHOUT_A_GPU = "Initializing a V1 LLM engine"
TOO_FAR = re.compile(r"world_size=\d+ rank=|vLLM is using nccl|Starting to load model|Loading safetensors")
CAN_HIDE_THAT_LINE = ("VLLM_LOGGING_LEVEL", "VLLM_LOGGING_CONFIG_PATH", "VLLM_CONFIGURE_LOGGING")
LINES = 200
CORES_FOR_TWO_STARTS = 8
LOOK_AT_CARDS_EVERY = 0.5


class Prestart:
    def __init__(self, host: Host, candidate: Deployment, emit: Emit) -> None:
        self.host, self.systemd, self.clock = host, host.systemd, host.clock
        self.candidate, self.units, self.emit = candidate, units(candidate), emit
        self.paused: list[str] = []
        self.seconds = 0.0
        self._is_due = False
        self._watch: Future[str] | None = None

    def take(self, current: Deployment | None, timeout: float) -> None:
        serving = units(current)
        if not (
            timeout > 0 and self._is_possible and serving != self.units and any(map(self.systemd.is_active, serving))
        ):
            return
        began = self.clock.monotonic()
        self.emit(Phase.PREPARE, f"importing vLLM while {label(current)} still serves")
        if obstacle := self._start_and_pause(began + timeout):
            self.emit(Phase.PREPARE, f"it will start from the beginning, since {obstacle}")
        else:
            self.seconds = self.clock.monotonic() - began

    def begin_in_reserve(self, timeout: float) -> None:
        """Beside another start, which one that takes turns would wait for, or hold up for as long as it is paused."""
        has_room = self.host.processes.cores() >= CORES_FOR_TWO_STARTS and not takes_turns(self.candidate)
        if timeout > 0 and self._is_possible and has_room:
            self._watch = self.clock.beside(lambda: self._start_and_pause(self.clock.monotonic() + timeout))

    def pause_soon(self) -> None:
        """Wherever it has got to. The caller does not wait for the look at the cards that follows."""
        self._is_due = True

    def finish(self) -> None:
        self.pause_soon()
        if self._watch:
            self.clock.wait(self._watch.done, math.inf, every=0.005)

    def resume(self) -> None:
        while self.paused:
            self.systemd.signal(self.paused.pop(), "SIGCONT")

    @property
    def _is_possible(self) -> bool:
        """The nodes of a group wait for each other, and only its head logs the line."""
        release = self.candidate.release
        return not (release.group or any(name in release.env for name in CAN_HIDE_THAT_LINE))

    def _start_and_pause(self, deadline: float) -> str:
        """Why it had to be stopped instead, or nothing."""
        try:
            self.systemd.systemctl("start", *self.units)
            obstacle = self._pause_each(deadline) or self._on_a_card()
        except Refusal as refusal:
            obstacle = refusal.cause
        if obstacle:
            self.paused.clear()
            for unit in self.units:
                self.systemd.signal(unit, "SIGKILL")  # it must not go on, and has nothing to save
            self.systemd.stop(self.units)
        return obstacle

    def _pause_each(self, deadline: float) -> str:
        """Why not all of them could be paused in time, or nothing."""
        invocations = {unit: self.systemd.invocation(unit) for unit in self.units}
        # nvidia-smi can take longer than the moment in which a unit has to be paused, so it runs beside this loop.
        look, looked_at = self.clock.beside(self._on_a_card), self.clock.monotonic()
        while running := [unit for unit in self.units if unit not in self.paused]:
            for unit in running:
                if obstacle := self._pause_if_due(unit, invocations[unit], deadline):
                    return obstacle
            if look.done() and look.result():
                return look.result()
            if look.done() and self.clock.monotonic() > looked_at + LOOK_AT_CARDS_EVERY:
                look, looked_at = self.clock.beside(self._on_a_card), self.clock.monotonic()
            self.clock.sleep(0.05)
        return ""

    def _pause_if_due(self, unit: str, invocation: str, deadline: float) -> str:
        log = "".join(self.systemd.journal(invocation, last=LINES))
        if not self.systemd.is_running_as(unit, invocation):
            return "it exited"
        if TOO_FAR.search(log):
            return "it went on to the GPUs"
        if LAST_LINE_WITHOUT_A_GPU in log or self._is_due:
            self.systemd.systemctl("kill", "--signal=SIGSTOP", unit)
            self.paused.append(unit)
        elif self.clock.monotonic() > deadline:
            return "it ran out of vllm_service_head_start_timeout"
        return ""

    def _on_a_card(self) -> str:
        """Such an engine takes memory from the one that serves, and may have noted how little was free."""
        holders = (holder for gpu in self.host.cards.survey() for holder in gpu["holders"])
        return "it has opened a GPU" if any(holder["unit"] in self.units for holder in holders) else ""
