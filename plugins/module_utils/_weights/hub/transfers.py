"""One round of transfers, in a process of its own: a transfer that hangs inside hf_xet can only be killed."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

from ..._base.errors import Refusal
from ..._base.web import Setback

PARALLEL = 8


@contextlib.contextmanager
def running(names: Sequence[str], transfer: Callable[[str], None]) -> Iterator[Connection]:
    """Sends each name that has arrived, or a Refusal, and then None. After a failure no more transfers begin."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(names, transfer, sender))
    process.start()
    sender.close()
    try:
        yield receiver
    finally:
        process.kill()
        process.join()
        receiver.close()


def _work(names: Sequence[str], transfer: Callable[[str], None], sender: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    has_failed, sending = threading.Event(), threading.Lock()

    def one(name: str) -> None:
        if has_failed.is_set():
            return
        outcome: str | Refusal = name
        try:
            transfer(name)
        except Exception as error:
            has_failed.set()
            outcome = error if isinstance(error, Refusal) else Setback(f"Fetching {name} failed: {error!r}.")
        with sending:
            sender.send(outcome)

    with ThreadPoolExecutor(PARALLEL) as pool:
        list(pool.map(one, names))
    sender.send(None)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
