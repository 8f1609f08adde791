"""The cards' power draw while a point runs."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence

from ..._base.commands import run
from ..._base.errors import Refusal

EVERY = 0.5

# A time on the monotonic clock, and the watts of all the cards.
Readings = list[tuple[float, float]]


@contextlib.contextmanager
def watched(indexes: Sequence[int]) -> Iterator[Readings]:
    """Stays empty unless every card reports its power."""
    readings: Readings = []
    finished = threading.Event()
    query = ["nvidia-smi", "--query-gpu=index,power.draw", "--format=csv,noheader,nounits"]

    def watch() -> None:
        with contextlib.suppress(Refusal, ValueError, KeyError):
            while indexes and not finished.is_set():
                watts = dict(line.split(",") for line in run(query, timeout=10).splitlines())
                readings.append((time.monotonic(), sum(float(watts[str(index)]) for index in indexes)))
                finished.wait(EVERY)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        finished.set()


def joules(readings: Readings, end: float, duration: float) -> float | None:
    """Of the seconds before `end`, which leaves out the client's own start."""
    watts = [value for moment, value in readings if end - duration <= moment <= end]
    return sum(watts) / len(watts) * duration if watts else None
