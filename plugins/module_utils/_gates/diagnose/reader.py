"""Finds the root cause in a vLLM log, reading it once and keeping only a few lines."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable
from typing import Any, TypedDict

from . import lines
from .cause import most_specific, root_cause
from .clues import LOST_PEER, Clue, Tracer, Weight
from .rule import BEGINNINGS
from .rules import RULES

# A process is gone, and the line does not say why.
DEATH = re.compile(
    r"died unexpectedly|exited unexpectedly|died with exit code|Actor(Died|Unavailable)Error"
    r"|\bpid \d+\)? died"
    r"|Main process exited, code=(dumped|killed, status=(?!15/|2/))"
)
FAILED_START = re.compile(
    r"(EngineCore|WorkerProc) failed to start|(core|WorkerProc) initialization failed|Engine process failed to start"
    r"|Application startup failed|Main process exited, code=exited, status=[1-9]"
)
FAILED_ENGINE = re.compile(
    r"EngineCore (encountered a fatal error|hit an exception)|EngineDeadError|WorkerProc failed"
    r"|AsyncLLM output_handler failed|RuntimeError: Executor failed|got fatal signal|is already dead"
)
# An API server that has been told to stop ends its engine, and may then complain that the engine is gone.
STOPPING = re.compile(r"API server: shutdown triggered|Shutting down FastAPI HTTP server")
AFTER_STOPPING = re.compile(r"EngineDeadError|AsyncLLM output_handler failed|MPClient: engine core exited")
NEW_RUN = re.compile(r"non-default args|vLLM API server version")
STARTED = re.compile(r"Application startup complete")
ALIVE = re.compile(r'" 200 OK|Loading weights took|Model loading took|KV cache size|Initializing a V1 LLM engine')
PHASE_BEGINS = [(phase, re.compile(pattern)) for phase, pattern in BEGINNINGS.items()]
SUBJECTS = [re.compile(pattern) for pattern in {rule.about for rule in RULES if rule.about}]

SILENT_DEATH = (
    "A process of the engine died without an error, and vLLM can then exit with status 0."
    " Look in `journalctl -k` for an OOM kill or an Xid."
)


class Diagnosis(TypedDict):
    kind: str | None
    evidence: str | None
    remedy: str | None


def diagnose(log: str | Iterable[str], *, stalled: bool = False) -> Diagnosis:
    """`stalled` says that the server stopped making progress, which a log cannot show by itself."""
    run, earlier = _Run(), None
    for line in lines.read(log):
        if line.level == "INFO" and NEW_RUN.search(line.text) and (run.has_failed or run.is_stopping):
            run, earlier = _Run(), run.conclude(stalled=False) if run.has_failed else earlier
        if line.text:
            run.take(line)
    found = run.conclude(stalled) if run.has_failed or stalled or not earlier else None
    return found or earlier or Diagnosis(kind=None, evidence=None, remedy=None)


def auto_fix_for(kind: str | None, evidence: str | None = None) -> dict[str, Any]:
    rule = next((rule for rule in RULES if rule.kind == kind), None)
    if not rule:
        return {}
    if not (found := rule.ceiling and re.search(rule.ceiling, evidence or "")):
        return rule.auto_fix
    # The next start measures its memory anew, so a power of two leaves it some room.
    ceiling = (1 << int(found[1]).bit_length()) >> 1
    return {name: min(value, ceiling) for name, value in rule.auto_fix.items() if ceiling}


class _Clues:
    """The first of each sort, so that their number does not grow with the log."""

    def __init__(self) -> None:
        self._kept: dict[object, Clue] = {}

    def add(self, clue: Clue) -> None:
        self._kept.setdefault((id(clue.rule), clue.weight, clue.is_echo, clue.is_native, "\n" in clue.text), clue)

    def all(self) -> list[Clue]:
        return list(self._kept.values())


class _Run:
    """One life of a server."""

    def __init__(self) -> None:
        self.tracer = Tracer()
        self.errors, self.after_death = _Clues(), _Clues()
        self.warnings, self.last_warnings = _Clues(), _Clues()
        self.outlived: list[Clue] = []
        self.death = self.failed_start = self.failed_engine = ""
        self.is_stopping = False
        self.last: deque[str] = deque(maxlen=8)

    @property
    def is_dead(self) -> bool:
        return bool(self.death or self.failed_start or self.failed_engine)

    @property
    def has_failed(self) -> bool:
        return self.is_dead or any(clue.weight >= Weight.UNCAUGHT or clue.rule for clue in self.errors.all())

    def take(self, line: lines.Line) -> None:
        text = line.text.strip()
        self.last.append(text)
        if "Received request" in text[:40]:  # it can quote a user's prompt
            return
        self.tracer.subjects.update(subject.pattern for subject in SUBJECTS if subject.search(text))
        if not self.is_dead:
            self._follow_progress(line)
        if line.level in ("INFO", "DEBUG"):
            self.tracer.close(line.process)
            return
        for clue in self.tracer.take(line):
            if clue.weight == Weight.WARNED:
                self.warnings.add(clue)
                self.last_warnings.add(clue)
            else:
                (self.after_death if self.death else self.errors).add(clue)
        if not (self.is_stopping and AFTER_STOPPING.search(text)):
            self._note_end(line.level, text)

    def _note_end(self, level: str, text: str) -> None:
        if DEATH.search(text):
            self.death = self.death or text
        elif level != "WARNING" and FAILED_START.search(text):
            self.failed_start = self.failed_start or text
        elif level == "CRITICAL" or (level != "WARNING" and FAILED_ENGINE.search(text)):
            self.failed_engine = self.failed_engine or text

    def _follow_progress(self, line: lines.Line) -> None:
        if line.level in ("INFO", ""):
            self.tracer.phase = next((each for each, sign in PHASE_BEGINS if sign.search(line.text)), self.tracer.phase)
        self.is_stopping |= bool(STOPPING.search(line.text))
        if STARTED.search(line.text):
            self.is_stopping = False
            self.errors, self.last_warnings, self.outlived = _Clues(), _Clues(), []
        elif line.level == "INFO" and ALIVE.search(line.text):
            # The API server goes on answering for a while after a worker has failed.
            grave = [clue for clue in self.errors.all() if clue.weight == Weight.ANNOUNCED or _is_fatal(clue)]
            self.errors, self.last_warnings, self.outlived = _Clues(), _Clues(), grave or self.outlived

    def conclude(self, stalled: bool) -> Diagnosis | None:
        if cause := self._cause(stalled):
            return _named(cause)
        if self.death:
            return Diagnosis(kind="exit_zero_after_crash", evidence=self.death, remedy=SILENT_DEATH)
        if self.failed_start:
            remedy = "The log shows no cause. If it is whole, look in `journalctl -k` for an OOM kill or an Xid."
            return Diagnosis(kind="unknown", evidence=self.failed_start, remedy=remedy)
        if self.failed_engine:
            return Diagnosis(kind="exit_zero_after_crash", evidence=self.failed_engine, remedy=SILENT_DEATH)
        if stalled and (hang := self._hang()):
            return hang
        warning = None if self.errors.all() else most_specific(self.last_warnings.all())
        return _named(warning) if warning else None

    def _cause(self, stalled: bool) -> Clue | None:
        errors, warnings = self.errors.all(), self.warnings.all()
        if self.death:
            # All else that comes after a death follows from it.
            late = [clue for clue in self.after_death.all() if clue.weight == Weight.ANNOUNCED or clue.is_native]
            errors = [clue for clue in errors if clue.weight > Weight.LOGGED or clue.is_native or _is_fatal(clue)]
            return root_cause(errors, warnings) or most_specific(filter(_is_fatal, late)) or _quoted(errors)
        cause = root_cause(errors, warnings)
        if not cause or (cause.rule and cause.rule.vague):
            outlived = self.outlived if self.is_dead or stalled else list(filter(_is_fatal, self.outlived))
            cause = root_cause(outlived, warnings) or cause
        # The peer may be another host, whose log this is not.
        lost = (clue for clue in errors if clue.weight >= Weight.UNCAUGHT and LOST_PEER.search(clue.text))
        return cause or _quoted(errors) or next(lost, None)

    def _hang(self) -> Diagnosis | None:
        for rule in RULES:
            if rule.on_stall and (line := next((each for each in self.last if re.search(rule.pattern, each)), None)):
                return Diagnosis(kind=rule.kind, evidence=line, remedy=rule.remedy)
        return None


def _is_fatal(clue: Clue) -> bool:
    return bool(clue.rule and not clue.rule.survivable)


def _quoted(errors: list[Clue]) -> Clue | None:
    """An echo that quotes a worker's error, for a log that lacks the worker's own lines."""
    return next((clue for clue in errors if "Worker failed with error" in clue.text), None)


def _named(clue: Clue) -> Diagnosis:
    if clue.rule:
        return Diagnosis(kind=clue.rule.kind, evidence=clue.text, remedy=clue.rule.remedy)
    return Diagnosis(kind="unknown", evidence=clue.text, remedy="Read the log around this error.")
