"""Takes apart the lines of a log, as vLLM, its libraries and whatever collected them wrote them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._base.bounded import PastLimit, Unreadable

LONGEST_LINE = 2000
LONGEST_TEXT = 64_000_000

LEVELS = "DEBUG|INFO|WARNING|ERROR|CRITICAL"
COLOUR = re.compile(r"(?:\x1b|#033|\^\[)?\[[\d;]{1,12}m")
# What journalctl, Docker, Compose and kubectl put in front.
COLLECTOR = re.compile(
    r"(?:\[pod/\S+\] |[\w.-]+ +\| )?"
    r"(?:(?:\w{3} +\d+ [\d:.]{8,15}|\[?\d{4}-\d\d-\d\dT\S+) (?:\S+ (?:\S+\[\d+\]|kernel): |std(?:out|err) [FP] )?)?"
)
# A progress bar may precede the name of the process, but a level may not: what follows one can be a user's prompt.
PROCESS = re.compile(rf"(?:(?!{LEVELS}).){{0,200}}?(?:\([\w:=, -]{{1,60}}? pid=(\d+)(?:, ip=[\w.:]+)?\) ?)+")
RANK = re.compile(r"\[rank(\d+)\]: ?")
LOGGER = re.compile(
    rf"({LEVELS})\b:? *(?:[\d-]+ [\d:.,]+ )?(?:\[[^\]]*\] ?|\S+\.py:\d+\] ?)?"  # vLLM and uvicorn
    rf"|\[?\d{{4}}-[\d-]+ [\d:.,]+\]?[ -]+({LEVELS})\b[ :-]*"  # FlashInfer and Ray
    r"|\[?([IWE])\d{3,4} [\d:.]+ [^\]]*\] ?"  # torch
)
INITIALS = {"I": "INFO", "W": "WARNING", "E": "ERROR"}
PYTHON_WARNING = re.compile(r"\S+:\d+: \w*Warning: ")
EXCEPTION_GROUP = re.compile(r" +[|+] (?:Exception Group (?=Traceback))?")


class Line(NamedTuple):
    process: str
    level: str  # empty for what went straight to the output, as an uncaught exception does
    text: str


def read(log: str | Iterable[str]) -> Iterator[Line]:
    if isinstance(log, str) and len(log) > LONGEST_TEXT:
        raise PastLimit(f"The log has more than {LONGEST_TEXT:,} characters.", "Give the last run of the server.")
    for piece in [log] if isinstance(log, (str, dict)) or not isinstance(log, Iterable) else log:
        if not isinstance(piece, str):
            raise Unreadable(f"The log holds a {type(piece).__name__}.", "Give its text, or a list of its lines.")
        for found in re.finditer(r"[^\r\n]+", piece):
            yield parse(piece[found.start() : min(found.end(), found.start() + LONGEST_LINE)])


def parse(line: str) -> Line:
    text = _without(COLLECTOR, COLOUR.sub("", line[:LONGEST_LINE]).rstrip().lstrip("\ufeff"))
    process = level = ""
    if "pid=" in text and (found := PROCESS.match(text)):
        process, text = found[1], text[found.end() :]
    if found := RANK.match(text):
        process, text = process or found[1], text[found.end() :]
    if found := LOGGER.match(text):
        level, text = found[1] or found[2] or INITIALS[found[3]], text[found.end() :]
    elif PYTHON_WARNING.match(text):
        level = "WARNING"
    return Line(process, level, _without(EXCEPTION_GROUP, text))


def _without(prefix: re.Pattern[str], text: str) -> str:
    found = prefix.match(text)
    return text[found.end() :] if found else text
