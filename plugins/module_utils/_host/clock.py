"""Time, and work that goes on beside the caller."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


class Clock:
    def monotonic(self) -> float:
        """Seconds since the boot. All processes share it, and NTP cannot step it."""
        return time.monotonic()

    def time(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def beside(self, work: Callable[[], T]) -> Future[T]:
        """Unlike an executor's thread, it does not keep the process from ending."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future

    def together(self, works: Iterable[Callable[[], T]]) -> list[T]:
        futures = [self.beside(work) for work in works]
        self.wait(lambda: all(each.done() for each in futures), math.inf, every=0.005)
        return [each.result() for each in futures]

    def wait(self, is_over: Callable[[], object], seconds: float, every: float = 0.02) -> bool:
        """Whether that came true in time."""
        deadline = self.monotonic() + seconds
        while not is_over():
            if self.monotonic() >= deadline:
                return False
            self.sleep(every)
        return True

    def stamp(self) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.time()))
