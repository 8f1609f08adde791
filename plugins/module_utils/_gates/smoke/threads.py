"""Work side by side. Unlike an executor's threads, these cannot keep a module alive past its deadline."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def begin(work: Callable[[], R]) -> Future[R]:
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def together(work: Callable[[T], R], items: Iterable[T], at_once: int | None = None) -> list[R]:
    futures: list[Future[R]] = []
    for item in items:
        if at_once and len(futures) >= at_once:
            futures[-at_once].result()
        futures.append(begin(partial(work, item)))
    return [future.result() for future in futures]
