"""What an operator is told during long work."""

from __future__ import annotations

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from .bounded import abridged

# Takes one line on how things stand. Its first call also says that heavy work is about to begin.
Report = Callable[[str], None]

RATE_WINDOW = 30
METER_EVERY = 2


def silent(line: str) -> None:
    """The report that nobody reads."""


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def some(items: Sequence[str], limit: int = 5) -> str:
    return ", ".join(map(abridged, items[:limit])) + (f" and {len(items) - limit} more" if len(items) > limit else "")


class Meter:
    """A total of 0 is not known."""

    def __init__(self, title: str, total: int, report: Report) -> None:
        self.title, self.total, self.report = title, total, report
        self._samples: deque[tuple[float, int]] = deque()

    def show(self, done: int) -> None:
        now = time.monotonic()
        self._samples.append((now, done))
        while len(self._samples) > 2 and self._samples[0][0] < now - RATE_WINDOW:
            self._samples.popleft()
        then, before = self._samples[0]
        line = f"{self.title}: {size(done)}" + (f" of {size(self.total)}" if self.total else "")
        if done > before and now > then:
            rate = (done - before) / (now - then)
            line += f", {size(rate)}/s" + (
                f", {duration((self.total - done) / rate)} left" if self.total > done else ""
            )
        self.report(line)


@contextlib.contextmanager
def metered(title: str, total: int, done: Callable[[], int], report: Report) -> Iterator[None]:
    """For a program that reports no progress itself."""
    meter, finished = Meter(title, total, report), threading.Event()

    def watch() -> None:
        while not finished.wait(METER_EVERY):
            meter.show(max(0, done()))

    meter.show(0)
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
