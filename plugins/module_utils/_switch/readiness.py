"""Waits until every replica has answered a real request, and gives up as soon as one cannot."""

from __future__ import annotations

import re
from collections.abc import Callable

from .._base.errors import Refusal
from .._base.events import Emit, Phase
from .._base.progress import duration
from .._gates.diagnose.lines import parse
from .._gates.diagnose.reader import Diagnosis, diagnose
from .._host.servers import Silent
from .._service.host import Host
from .._service.liveness import GROWTH_THAT_COUNTS, NOISE
from .._spec.deployment import Deployment, units
from .._spec.workload import Call
from .jobs import Timeouts

# In the order of a start, each with a line that shows it has begun.
PHASES = (
    ("importing vLLM", ""),
    ("reading the model's config", "non-default args"),
    ("starting the workers", "Initializing a V1 LLM engine|vLLM is using nccl"),
    ("loading weights", "Starting to load model|Loading model from scratch|Loading safetensors"),
    ("compiling and measuring memory", "Model loading took|Dynamo bytecode"),
    ("capturing graphs and warming up", "KV cache size|Capturing CUDA graphs"),
    ("waiting for a first token", "Starting vLLM (API )?server"),
)
REFUSALS_ALLOWED = 5
REMIND_EVERY = 60


class StartFailed(Refusal):
    def __init__(self, cause: str, diagnosis: Diagnosis, unit: str) -> None:
        evidence = f" {diagnosis['kind']}: {diagnosis['evidence']}" if diagnosis["kind"] else ""
        super().__init__(cause + evidence, f"{diagnosis['remedy'] or ''} The log: `journalctl -u {unit}`.".strip())
        self.diagnosis = diagnosis


def wait(
    host: Host,
    deployment: Deployment,
    emit: Emit,
    timeouts: Timeouts,
    require_workers: Callable[[], None],
    usual: float = 0,
) -> None:
    """`usual` is how many seconds such a start is expected to take, if that is known."""
    clock = host.clock
    deadline = clock.monotonic() + timeouts.start
    starts = [
        _Start(host, unit, url, deployment.release.sign_of_life, deadline)
        for unit, url in zip(units(deployment), deployment.urls)
    ]
    said, said_at = "", 0.0
    try:
        while waiting := [start for start in starts if not start.is_ready]:
            require_workers()
            for start in starts:
                start.require_running()
            for start in waiting:
                start.require_progress(timeouts.stall)
            phase = PHASES[min(start.phase for start in waiting)][0]
            if phase != said or clock.monotonic() > said_at + REMIND_EVERY:
                left = usual - (timeouts.start - (deadline - clock.monotonic()))
                outlook = f", about {duration(left)} left" if left >= 1 else ""
                emit(Phase.START, (phase if phase != said else f"still {phase}") + outlook)
                said, said_at = phase, clock.monotonic()
            clock.wait(lambda: all(start.is_ready for start in starts), 1)
    finally:
        for start in starts:
            start.is_abandoned = True


class _Start:
    def __init__(self, host: Host, unit: str, url: str, call: Call, deadline: float) -> None:
        self.host, self.unit, self.url, self.call, self.deadline = host, unit, url, call, deadline
        self.invocation = host.systemd.invocation(unit)
        self.phase = 0
        self.last_line = ""
        self.seen: set[int] = set()
        self.taken_in = 0
        self.moved = host.clock.monotonic()
        self.refusals: list[str] = []
        self.is_ready = self.is_abandoned = False
        host.clock.beside(self._ask_for_a_token)

    def _ask_for_a_token(self) -> None:
        servers, clock = self.host.servers, self.host.clock
        while not self.is_abandoned:
            if not servers.is_healthy(self.url, self.deadline - clock.monotonic()):
                clock.sleep(0.1)
                continue
            try:
                servers.try_out(self.url, self.call, self.deadline - clock.monotonic())
            except Refusal as refusal:
                self.refusals += [] if isinstance(refusal, Silent) else [refusal.cause]
                clock.sleep(1)
            else:
                self.is_ready = True
                return

    def require_running(self) -> None:
        if not self.host.systemd.is_running_as(self.unit, self.invocation):
            raise self._failure("exited")
        if len(self.refusals) >= REFUSALS_ALLOWED:
            raise self._failure(f"cannot generate ({self.refusals[-1]})")

    def require_progress(self, stall_timeout: float) -> None:
        """Progress is a new log line, a new process such as a compiler, or more bytes taken in.

        CPU time is not: a hang in NCCL spins at 100%.
        """
        known = len(self.seen)
        self._read_log()
        pids = self.host.systemd.pids(self.unit)
        self.seen.update(pids)
        taken_in = sum(map(self.host.processes.bytes_taken_in, pids))
        if len(self.seen) > known or taken_in > self.taken_in + GROWTH_THAT_COUNTS:
            self.moved, self.taken_in = self.host.clock.monotonic(), taken_in
        if self.host.clock.monotonic() > self.moved + stall_timeout:
            raise self._failure(f"made no progress for {stall_timeout:g} s", stalled=True)
        if self.host.clock.monotonic() > self.deadline:
            raise self._failure("ran out of vllm_service_start_timeout")

    def _read_log(self) -> None:
        for line in self.host.systemd.journal(self.invocation, last=300):
            text = parse(line).text
            if not NOISE.search(text) and hash(text) not in self.seen:
                self.seen.add(hash(text))
                self.last_line = text[:300]
                self.phase = max(self.phase, *(n for n, (_name, sign) in enumerate(PHASES) if re.search(sign, text)))

    def _failure(self, what: str, *, stalled: bool = False) -> StartFailed:
        self.host.systemd.sync_journal()
        self._read_log()
        diagnosis = diagnose(self.host.systemd.journal(self.invocation), stalled=stalled)
        last = "" if diagnosis["kind"] or not self.last_line else f" Its last line: {self.last_line}"
        return StartFailed(f"{self.unit} {what} while {PHASES[self.phase][0]}.{last}", diagnosis, self.unit)
