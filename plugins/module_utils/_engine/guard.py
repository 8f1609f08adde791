"""What systemd runs before each start of a replica: `check-engine FOLDER DIGEST VERSION`.

A replica that may share its cards also runs `check-engine turn UNIT ADDRESS PORT CARD...`.
It needs no record, so that a host whose record is lost or damaged still boots the release that passed.
"""

from __future__ import annotations

import sys
import syslog
from pathlib import Path

from .._host.systemd import Systemd
from .._host.turns import Turns
from .build import Build

REMEDY = "Run a pivot, which takes the new build through the gates."


def main() -> None:
    if sys.argv[1] == "turn":
        unit, address, port, *cards = sys.argv[2:]
        Turns().wait_for(unit, address, int(port), cards)
        return
    folder, digest, version = sys.argv[1:]
    build = Build(Path(folder), remember=True)
    if build.digest != digest:
        Systemd().log(f"Not started, because {build.difference(version)}. {REMEDY}", syslog.LOG_CRIT)
        raise SystemExit(1)
