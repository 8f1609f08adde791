"""One pivot at a time on a host. The lease expires unless the pivot's own modules keep renewing it."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import TypedDict

from .. import _files
from .._errors import Refusal
from .._host import paths

TOKEN_VARIABLE = "MODELOPS_VLLM_PIVOT"  # noqa: S105
RENEW_EVERY = 2


class Lease(TypedDict):
    token: str
    owner: str
    seconds: float
    renewed: float  # on the monotonic clock, which all processes share and NTP cannot step


def live() -> Lease | None:
    lease: Lease | None = _files.read_json(paths.LEASE)
    return lease if lease and time.monotonic() < lease["renewed"] + lease["seconds"] else None


def require_free(token: str | None) -> None:
    lease = live()
    if lease and lease["token"] != token:
        remedy = f"Wait for it. If it is dead, its lock expires within {lease['seconds']:g} s."
        raise Refusal(f"Another pivot holds this host: {lease['owner']}.", remedy)


def take(token: str, owner: str, seconds: float) -> None:
    """The caller holds paths.MUTEX, as for `drop`."""
    require_free(token)
    _files.write_json(paths.LEASE, Lease(token=token, owner=owner, seconds=seconds, renewed=time.monotonic()))


def drop(token: str) -> None:
    if (_files.read_json(paths.LEASE) or {}).get("token") == token:
        paths.LEASE.unlink()


def renew(token: str) -> None:
    with contextlib.suppress(OSError):
        if paths.LEASE.exists():
            with _files.locked(paths.MUTEX):
                lease = _files.read_json(paths.LEASE)
                if lease and lease["token"] == token:
                    _files.write_json(paths.LEASE, {**lease, "renewed": time.monotonic()})


@contextlib.contextmanager
def kept_alive(token: str | None) -> Iterator[None]:
    if not token:
        yield
        return
    finished = threading.Event()

    def keep() -> None:
        renew(token)
        while not finished.wait(RENEW_EVERY):
            renew(token)

    thread = threading.Thread(target=keep, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
