"""One pivot at a time on a host. The lease expires unless the pivot's own modules keep renewing it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from .._base.errors import Refusal
from . import paths
from .clock import Clock
from .disk import Disk

TOKEN_VARIABLE = "MODELOPS_VLLM_PIVOT"  # noqa: S105
RENEW_EVERY = 2


class Holder(TypedDict):
    token: str
    owner: str
    seconds: float
    renewed: float  # on the monotonic clock


@dataclass(frozen=True)
class Lease:
    disk: Disk
    clock: Clock

    def holder(self) -> Holder | None:
        """None once it has expired."""
        found: Holder | None = self.disk.read_json(paths.LEASE)
        return found if found and self.clock.monotonic() < found["renewed"] + found["seconds"] else None

    def require_free(self, token: str | None) -> None:
        if (holder := self.holder()) and holder["token"] != token:
            remedy = f"Wait for it. If it is dead, its lock expires within {holder['seconds']:g} s."
            raise Refusal(f"Another pivot holds this host: {holder['owner']}.", remedy)

    def take(self, token: str, owner: str, seconds: float) -> None:
        """The caller holds paths.MUTEX, as for `drop`."""
        self.require_free(token)
        holder = Holder(token=token, owner=owner, seconds=seconds, renewed=self.clock.monotonic())
        self.disk.write_json(paths.LEASE, holder)

    def was_taken_by(self, token: str) -> bool:
        """Also after it has expired, as long as nobody else has taken it."""
        return bool((self.disk.read_json(paths.LEASE) or {}).get("token") == token)

    def drop(self, token: str) -> None:
        if self.was_taken_by(token):
            self.disk.remove(paths.LEASE)

    def renew(self, token: str) -> None:
        with contextlib.suppress(OSError):
            if self.disk.exists(paths.LEASE):
                with self.disk.locked(paths.MUTEX):
                    if self.was_taken_by(token):
                        renewed = {**self.disk.read_json(paths.LEASE), "renewed": self.clock.monotonic()}
                        self.disk.write_json(paths.LEASE, renewed)


@contextlib.contextmanager
def kept_alive(token: str | None) -> Iterator[None]:
    if not token:
        yield
        return
    lease, finished = Lease(Disk(), Clock()), threading.Event()

    def keep() -> None:
        lease.renew(token)
        while not finished.wait(RENEW_EVERY):
            lease.renew(token)

    thread = threading.Thread(target=keep, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
