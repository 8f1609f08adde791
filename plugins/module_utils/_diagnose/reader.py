"""Finds the root cause in a vLLM log, reading it once and keeping only a few lines."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, TypedDict

from .rules import RULES

LONGEST_LINE = 2000

PREFIX = re.compile(r"^.*?\(\w[\w:-]* pid=\d+\) ?|^\w{3} +\d+ [\d:]{8} \S+ \S+\[\d+\]: ")
LOGGER = re.compile(r"^(DEBUG|INFO|WARNING|ERROR|CRITICAL):? *(?:[\d-]+ [\d:.]+ )?(?:\[[^\]]*\] ?)?")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
ERROR = re.compile(
    r"(\[rank\d+\]: )?([\w.]*(Error|Exception)(:|$)|vllm[\w ]*: error:|Fatal Python error|.*Segmentation fault)"
)
# vLLM repeats a worker's error in vaguer words at each level above it.
WRAPPER = re.compile(
    r"EngineDeadError|Engine core initialization failed|WorkerProc initialization failed|See (root cause|stack trace)"
)
DEATH = re.compile(
    r"EngineCore (encountered a fatal error|failed to start)|WorkerProc failed to start"
    r"|died unexpectedly|ExecMainStatus=0"
)
STARTED = re.compile(r"Application startup complete")
ALIVE = re.compile(r'" 200 OK|Loading weights took|Model loading took|KV cache size|Initializing a V1 LLM engine')

MATCHERS = [(rule, re.compile(rule.pattern)) for rule in RULES]
ANY_RULE = re.compile("|".join(f"(?:{rule.pattern})" for rule in RULES if not rule.on_stall))
CONTEXTS = {rule.within: re.compile(rule.within) for rule in RULES if rule.within}


class Diagnosis(TypedDict):
    kind: str | None
    evidence: str | None
    remedy: str | None


def diagnose(log: str | Iterable[str], *, stalled: bool = False) -> Diagnosis:
    """`stalled` says that the server stopped making progress, which a log cannot show by itself."""
    reading = _Reading()
    for line in _lines(log) if isinstance(log, str) else log:
        reading.take(*split(line))
    return reading.conclude(stalled)


def cure_for(kind: str | None) -> dict[str, Any]:
    return next((rule.cure for rule in RULES if rule.kind == kind), {})


def split(line: str) -> tuple[str, str]:
    """A line's level, if it has one, and its text without process, time and source."""
    text = PREFIX.sub("", COLOUR.sub("", line[:LONGEST_LINE]).rstrip(), count=1)
    logger = LOGGER.match(text)
    return (logger[1], text[logger.end() :]) if logger else ("", text)


def _lines(text: str) -> Iterator[str]:
    for found in re.finditer(r"[^\r\n]+", text):
        yield text[found.start() : min(found.end(), found.start() + LONGEST_LINE)]


class _Reading:
    def __init__(self) -> None:
        self.matched: dict[int, str] = {}
        self.warned: dict[int, str] = {}
        self.contexts: set[str] = set()
        self.root = ""
        self.death = ""
        self.last: deque[str] = deque(maxlen=8)

    def take(self, level: str, text: str) -> None:
        if text.strip():
            self.last.append(text.strip())
        if STARTED.search(text):
            self.matched = {index: line for index, line in self.matched.items() if not RULES[index].survivable}
            self.warned.clear()
            self.root = self.death = ""
        elif level in ("INFO", "DEBUG"):  # these can quote a user's prompt
            if not self.death and ALIVE.search(text):
                self.root = ""  # whatever that error was, the server outlived it
                self.warned.clear()
        else:
            self._take_trouble(level, text)

    def _take_trouble(self, level: str, text: str) -> None:
        if text.startswith("Traceback"):
            self.contexts.clear()
        self.contexts.update(within for within, pattern in CONTEXTS.items() if pattern.search(text))
        if ANY_RULE.search(text):
            for index, (rule, pattern) in enumerate(MATCHERS):
                if not rule.on_stall and (not rule.within or rule.within in self.contexts) and pattern.search(text):
                    (self.warned if level == "WARNING" else self.matched).setdefault(index, text.strip())
        if level == "WARNING":
            return
        if not self.death and DEATH.search(text):
            self.death = text
        elif not self.root and ERROR.match(text) and not WRAPPER.search(text):
            self.root = text
        elif "validation error" in self.root and "Value error" in text and "\n" not in self.root:
            self.root += "\n" + text.strip()  # pydantic gives the reason on a later line
        elif not self.death and "initialization failed" in text:
            self.death = text

    def conclude(self, stalled: bool) -> Diagnosis:
        # A warning is the answer only when there is no error to blame.
        if found := self.matched or ({} if self.root else self.warned):
            index = min(found, key=lambda index: (RULES[index].survivable, index))
            return Diagnosis(kind=RULES[index].kind, evidence=found[index], remedy=RULES[index].remedy)
        if stalled:
            for rule, pattern in MATCHERS:
                if rule.on_stall and (line := next(filter(pattern.search, self.last), None)):
                    return Diagnosis(kind=rule.kind, evidence=line, remedy=rule.remedy)
        if self.root:
            return Diagnosis(kind="unknown", evidence=self.root, remedy="Read the log around this error.")
        if self.death and DEATH.search(self.death) and "failed to start" not in self.death:
            remedy = (
                "The engine died, and vLLM then exits with status 0. Look in `journalctl -k` for an OOM kill or an Xid."
            )
            return Diagnosis(kind="exit_zero_after_crash", evidence=self.death, remedy=remedy)
        if self.death:
            return Diagnosis(kind="unknown", evidence=self.death, remedy="The cause is earlier than this log goes.")
        return Diagnosis(kind=None, evidence=None, remedy=None)
