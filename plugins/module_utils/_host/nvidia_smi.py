"""Queries to nvidia-smi, which goes on answering in part when a card is lost or a field is too new for it."""

from __future__ import annotations

import contextlib
import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from .._base.commands import TimedOut, attempt, failure
from .._base.errors import Refusal

TIMEOUT = 60
MOST_CARDS = 16
ROW = re.compile(r"(\d+|(GPU|MIG)-[^,]*),")
# Older drivers give only the address, and newer ones put the index before it.
NO_HANDLE = re.compile(
    r"^Unable to \w+ the device handle for GPU ?(?:(?P<index>\d{1,2})(?::\s+|\s))?(?P<bus_id>[\da-f:]+\.\d)?",
    re.IGNORECASE | re.MULTILINE,
)
UNKNOWN_FIELD = re.compile(r'Field "([^"]+)" is not a valid field')
RELOAD = "No new process can use the GPUs. After a driver upgrade, reboot or reload the kernel modules."


class Unreachable(NamedTuple):
    """A card that nvidia-smi complains of."""

    number: int | None
    bus_id: str


class Answer(NamedTuple):
    text: str
    unreachable: list[Unreachable]


def query(what: str) -> Answer:
    """A driver that does not work at all is an error."""
    answer = _ask(what)
    if answer.unreachable and not answer.text:
        # An older nvidia-smi gives up at a lost card, and still answers for each of the others.
        each = (_ask_about(index, what) for index in range(MOST_CARDS))
        return answer._replace(text="\n".join(dict.fromkeys(line for text in each for line in text.splitlines())))
    return answer


def optional(fields: Sequence[str]) -> dict[int, dict[str, str]]:
    """By each card's index, those of the fields that the driver knows. It refuses a whole query for one other."""
    try:
        listed = rows(query(f"--query-gpu=index,{','.join(fields)}").text)
        if all(len(row) == len(fields) + 1 for row in listed):
            return {int(index): dict(zip(fields, values)) for index, *values in listed if index.isdecimal()}
    except TimedOut:
        return {}
    except Refusal as refusal:
        if len(fields) > 1 and (unknown := UNKNOWN_FIELD.search(refusal.cause)) and unknown[1] in fields:
            return optional([field for field in fields if field != unknown[1]])
    found: dict[int, dict[str, str]] = {}
    for field in fields if len(fields) > 1 else ():
        for number, known in optional([field]).items():
            found.setdefault(number, {}).update(known)
    return found


def rows(text: str) -> list[list[str]]:
    return [row for row in csv.reader(text.splitlines(), skipinitialspace=True) if len(row) > 1]


def _ask(*arguments: str) -> Answer:
    done = attempt(["nvidia-smi", *arguments, "--format=csv,noheader,nounits"], timeout=TIMEOUT, remedy=RELOAD)
    unreachable = [
        Unreachable(int(each["index"]) if each["index"] else None, each["bus_id"] or "")
        for each in NO_HANDLE.finditer(f"{done.stdout}\n{done.stderr}")
    ]
    listed = "\n".join(filter(ROW.match, done.stdout.splitlines()))
    if done.returncode and not (unreachable or listed):
        raise failure(done, RELOAD)
    return Answer(listed, list(dict.fromkeys(unreachable)))


def _ask_about(index: int, what: str) -> str:
    with contextlib.suppress(Refusal):
        return _ask(what, "-i", str(index)).text
    return ""
