"""Follows each process of a log through its tracebacks, and notes the lines that could be a failure's cause."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from .lines import Line
from .rule import FUNCTIONS, Phase, Rule
from .rules import RULES

MOST_STREAMS = 256

# What vLLM says just before the traceback that ends an engine or a worker.
ANNOUNCEMENT = re.compile(
    r"EngineCore (encountered a fatal error|failed to start|hit an exception)|WorkerProc (failed|hit an exception)"
)
HARMLESS = re.compile(r"Exception ignored (in|on|while)|Exception in ASGI application")
CHAINED = re.compile(r"The above exception was the direct cause|During handling of the above exception")
FRAME = re.compile(r'\s*File "[^"]*", line \d+(?:, in (\S+))?')
STATEMENT = re.compile(r"\s|(raise|except|assert|return) ")
ERROR = re.compile(r"[\w.]*(Error|Exception)(:|$|\(\W)|vllm[\w ]*: error:|\s*what\(\): ")
LAST_OF_TRACEBACK = re.compile(r"(\w+\.)*[A-Z]\w+(: |$)")
# Each level above a failure repeats it in vaguer words.
WRAPPER = re.compile(
    r"EngineDeadError|EngineGenerateError|(core|WorkerProc) initialization failed|See (root cause|stack trace)"
    r"|^RuntimeError: (cancelled|Executor failed|One or more workers failed)|Worker failed with error"
    r"|died unexpectedly|died with exit code|\(pid \d+\) died|Actor(Died|Unavailable)Error"
    r"|^(asyncio\S*CancelledError|KeyboardInterrupt|SystemExit|ExceptionGroup|NoneType: None)"
)
# Each process beside a failure loses its peer.
LOST_PEER = re.compile(
    r"Connection (closed|reset) by (remote )?peer|remote process exited|Failed to recv, got 0 bytes"
    r"|^(EOFError$|BrokenPipeError|TimeoutError$|zmq\.error\.Again)"
)
# These have their reason on a later line.
HEADING = re.compile(r"validation errors? for \w+$|raised:$|^[\w.]+:$")

MATCHERS = [(rule, re.compile(rule.pattern)) for rule in RULES if not rule.on_stall]
ANY_RULE = re.compile("|".join(dict.fromkeys(rule.pattern for rule, _pattern in MATCHERS)))
WITHIN = {rule.within for rule in RULES if rule.within}


class Weight(IntEnum):
    """How sure it is that the server did not go on after a line."""

    WARNED = 0
    LOGGED = 1
    UNCAUGHT = 2
    ANNOUNCED = 3


@dataclass(frozen=True)
class Clue:
    text: str
    rule: Rule | None
    incident: int  # in the order of their first lines
    weight: Weight
    is_echo: bool
    is_native: bool  # from a compiler or a library, outside any traceback


@dataclass
class _Incident:
    """A traceback with those chained to it, and the lines that its process wrote next."""

    number: int
    weight: Weight = Weight.LOGGED
    is_harmless: bool = False
    awaits_traceback: bool = False
    has_frames: bool = False
    is_in_frames: bool = False
    phases: set[Phase] = field(default_factory=set)
    within: set[str] = field(default_factory=set)
    statement: str = ""
    heading: str = ""


class Tracer:
    def __init__(self) -> None:
        self.count = 0
        self.phase: Phase | None = None
        self.subjects: set[str] = set()  # the values of Rule.about that the log has shown
        # By process, and by whether it is logged: a process can log a traceback and print it at once.
        self._open: dict[tuple[str, bool], _Incident] = {}

    def close(self, process: str) -> None:
        """The process has gone on to something else. Another thread of it can log amid a traceback."""
        for stream in ((process, True), (process, False)):
            incident = self._open.get(stream)
            if incident and not (incident.is_in_frames or incident.awaits_traceback):
                del self._open[stream]

    def take(self, line: Line) -> Iterator[Clue]:
        incident, text = self._incident(line), line.text
        if frame := FRAME.match(text):
            incident.is_in_frames = incident.has_frames = True
            incident.awaits_traceback, incident.statement = False, ""
            incident.phases.update(phase for phase, names in FUNCTIONS.items() if re.fullmatch(names, frame[1] or ""))
            incident.within.update(pattern for pattern in WITHIN if re.search(pattern, text))
        elif incident.is_in_frames and STATEMENT.match(text) and not ERROR.match(text.strip()):
            incident.statement = incident.statement or text.strip()  # source code, which may quote any message
        elif incident.is_harmless:
            incident.is_in_frames = False
        else:
            yield from self._clues(line, incident)

    def _incident(self, line: Line) -> _Incident:
        incident, text = self._open.get((line.process, bool(line.level))), line.text
        if ANNOUNCEMENT.search(text):
            return self._begin(line, weight=Weight.ANNOUNCED, awaits_traceback=True)
        if HARMLESS.match(text):
            return self._begin(line, is_harmless=True, awaits_traceback=True)
        if text.startswith("Traceback (most"):
            return self._traceback(line, incident)
        if incident and CHAINED.match(text):
            incident.awaits_traceback = True
        elif incident and incident.is_harmless and incident.has_frames and not incident.is_in_frames:
            incident = None
        return incident or self._begin(line)

    def _traceback(self, line: Line, incident: _Incident | None) -> _Incident:
        if not (incident and incident.awaits_traceback):
            incident = self._begin(line, weight=Weight.LOGGED if line.level else Weight.UNCAUGHT)
            # uvicorn logs a heading, and the traceback under it has no level.
            if (logged := self._open.get((line.process, True))) and logged.awaits_traceback:
                incident.weight, incident.is_harmless = logged.weight, logged.is_harmless
                logged.awaits_traceback = False
        incident.awaits_traceback, incident.is_in_frames = False, True
        return incident

    def _begin(self, line: Line, **known: Any) -> _Incident:
        self.count += 1
        stream = (line.process, bool(line.level))
        self._open.pop(stream, None)
        if len(self._open) >= MOST_STREAMS:
            del self._open[next(iter(self._open))]
        self._open[stream] = _Incident(self.count, **known)
        return self._open[stream]

    def _clues(self, line: Line, incident: _Incident) -> Iterator[Clue]:
        text = line.text.strip()
        is_error = bool(ERROR.match(text) or (incident.is_in_frames and LAST_OF_TRACEBACK.match(text)))
        rule, is_echo = self._rule(text, incident), bool(WRAPPER.search(text) or LOST_PEER.search(text))
        if incident.heading and not (rule or text.startswith("Traceback")):
            text, is_error = f"{incident.heading}\n{text}", True
        elif is_error and incident.is_in_frames and incident.statement and ":" not in text and not is_echo:
            text += f"\n{incident.statement}"  # a bare AssertionError says nothing
        incident.heading = text if is_error and "\n" not in text and HEADING.search(text) else ""
        if is_error:
            incident.is_in_frames = False
        if rule or is_error:
            weight = Weight.WARNED if line.level == "WARNING" else incident.weight
            yield Clue(text, rule, incident.number, weight, is_echo, not (line.level or incident.has_frames))

    def _rule(self, text: str, incident: _Incident) -> Rule | None:
        if not ANY_RULE.search(text):
            return None
        phase = next((each for each in FUNCTIONS if each in incident.phases), self.phase)
        for rule, pattern in MATCHERS:
            is_placed = rule.phase in (None, phase) and rule.within in ("", *incident.within)
            if is_placed and rule.about in ("", *self.subjects) and pattern.search(text):
                return rule
        return None
