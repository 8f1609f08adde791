"""Waits until every replica has generated a token, and gives up as soon as one cannot."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable

from .._commands import run
from .._diagnose.reader import Diagnosis, diagnose, split
from .._endpoint import Endpoint, NoAnswer
from .._errors import Refusal
from .._host import processes, systemd
from . import record
from .record import Deployment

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
# Lines that a hung start keeps printing.
NOISE = re.compile(r"HTTP/1\.1|No available shared memory broadcast block|Waiting for \d+ local")
GROWTH_THAT_COUNTS = 64 << 20
REFUSALS_ALLOWED = 5
REMIND_EVERY = 60


class StartFailed(Refusal):
    def __init__(self, cause: str, diagnosis: Diagnosis, unit: str) -> None:
        evidence = f" {diagnosis['kind']}: {diagnosis['evidence']}" if diagnosis["kind"] else ""
        super().__init__(cause + evidence, f"{diagnosis['remedy'] or ''} The log: `journalctl -u {unit}`.".strip())
        self.diagnosis = diagnosis


def wait(
    deployment: Deployment,
    say: Callable[[str], None],
    *,
    timeout: float,
    stall_timeout: float,
    require_workers: Callable[[], None] = lambda: None,
) -> None:
    deadline = time.monotonic() + timeout
    starts = [_Start(unit, url, deadline) for unit, url in zip(record.units(deployment), record.urls(deployment))]
    said, said_at = "", 0.0
    try:
        while waiting := [start for start in starts if not start.ready.is_set()]:
            require_workers()
            for start in starts:
                start.require_running()
            for start in waiting:
                start.require_progress(stall_timeout)
            phase = PHASES[min(start.phase for start in waiting)][0]
            if phase != said or time.monotonic() > said_at + REMIND_EVERY:
                say(phase if phase != said else f"still {phase}")
                said, said_at = phase, time.monotonic()
            waiting[0].ready.wait(1)
    finally:
        for start in starts:
            start.abandoned.set()


class _Start:
    def __init__(self, unit: str, url: str, deadline: float) -> None:
        self.unit = unit
        self.deadline = deadline
        self.invocation = systemd.invocation(unit)
        self.phase = 0
        self.last_line = ""
        self.seen: set[int] = set()
        self.taken_in = 0
        self.moved = time.monotonic()
        self.refusals: list[str] = []
        self.ready, self.abandoned = threading.Event(), threading.Event()
        threading.Thread(target=self._ask_for_a_token, args=[Endpoint(url)], daemon=True).start()

    def _ask_for_a_token(self, endpoint: Endpoint) -> None:
        while not self.abandoned.is_set():
            healthy = False
            try:
                endpoint.text("/health", self.deadline)
                healthy = True
                endpoint.generate(self.deadline)
            except Refusal as refusal:
                if healthy and not isinstance(refusal, NoAnswer):
                    self.refusals.append(refusal.cause)
                self.abandoned.wait(1 if healthy else 0.1)
            else:
                self.ready.set()
                return

    def require_running(self) -> None:
        state = systemd.show(self.unit, "ActiveState", "InvocationID")
        if state != {"ActiveState": "active", "InvocationID": self.invocation}:
            raise self._failure("exited")
        if len(self.refusals) >= REFUSALS_ALLOWED:
            raise self._failure(f"cannot generate ({self.refusals[-1]})")

    def require_progress(self, stall_timeout: float) -> None:
        """Progress is a new log line, a new process such as a compiler, or more bytes taken in.

        CPU time is not: a hang in NCCL spins at 100%.
        """
        known = len(self.seen)
        self._read_log()
        pids = processes.of_unit(self.unit)
        self.seen.update(pids)
        taken_in = sum(map(processes.bytes_taken_in, pids))
        if len(self.seen) > known or taken_in > self.taken_in + GROWTH_THAT_COUNTS:
            self.moved, self.taken_in = time.monotonic(), taken_in
        if time.monotonic() > self.moved + stall_timeout:
            raise self._failure(f"made no progress for {stall_timeout:g} s", stalled=True)
        if time.monotonic() > self.deadline:
            raise self._failure("ran out of vllm_service_start_timeout")

    def _read_log(self) -> None:
        for line in systemd.journal(self.invocation, last=300):
            text = split(line)[1]
            if not NOISE.search(text) and hash(text) not in self.seen:
                self.seen.add(hash(text))
                self.last_line = text[:300]
                self.phase = max(self.phase, *(n for n, (_name, sign) in enumerate(PHASES) if re.search(sign, text)))

    def _failure(self, what: str, *, stalled: bool = False) -> StartFailed:
        try:
            run(["journalctl", "--sync"], timeout=10)
        except Refusal:
            time.sleep(1)
        self._read_log()
        diagnosis = diagnose(systemd.journal(self.invocation), stalled=stalled)
        last = "" if diagnosis["kind"] or not self.last_line else f" Its last line: {self.last_line}"
        return StartFailed(f"{self.unit} {what} while {PHASES[self.phase][0]}.{last}", diagnosis, self.unit)
