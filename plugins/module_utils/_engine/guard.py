"""What systemd runs before each start of a replica: `check-engine FOLDER DIGEST VERSION`.

A replica with weights from a folder of the operator's also runs `check-engine weights FOLDER DIGEST`, and one that may
share its cards `check-engine turn UNIT ADDRESS PORT CARD...`.
It needs no record, so that a host whose record is lost or damaged still boots the release that passed.
"""

from __future__ import annotations

import sys
import syslog
from pathlib import Path

from .._host.systemd import Systemd
from .._host.turns import Turns
from .._weights.folder.source import Folder
from .._weights.hub.loading import Loader
from . import runtimes
from .build import Build

REMEDY = "Run a pivot, which takes what is there now through the gates."


def main() -> None:
    first, *rest = sys.argv[1:]
    if first == "turn":
        unit, address, port, *cards = rest
        Turns().wait_for(unit, address, int(port), cards)
    elif first == "weights":
        for fault in Folder(Path(rest[0]), rest[1]).faults(Loader(), hashing=True):
            _refuse(fault)
    else:
        build, (digest, version) = Build(Path(first), remember=True), rest
        if build.digest != digest:
            _refuse(build.difference(version))
        runtimes.of(Path(first)).prepare()


def _refuse(reason: str) -> None:
    Systemd().log(f"Not started, because {reason}. {REMEDY}", syslog.LOG_CRIT)
    raise SystemExit(1)
