"""What a pivot with nothing to do costs beside a playbook that only pings, for one host and for ten."""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from lab.drive import Outcome, Run

from .bench_lab import ON_THE_STANDIN, fleet_of, show

ROUNDS = 5
ALLOWANCE = 3
PING = [{"hosts": "vllm", "become": True, "gather_facts": False, "tasks": [{"ansible.builtin.ping": {}}]}]


def run() -> None:
    with fleet_of(10, ON_THE_STANDIN) as fleet, tempfile.TemporaryDirectory() as folder:
        ping = Path(folder, "ping.yml")
        ping.write_text(json.dumps(PING))
        fleet.pivot()
        for hosts, options in (("one host", ["--limit", fleet.hosts[0].name]), ("ten hosts", [])):
            pairs = [
                (
                    _seconds(lambda: Run(str(ping), fleet.inventory, *options).wait()),  # noqa: B023
                    _seconds(lambda: fleet.pivot(*options)),  # noqa: B023
                )
                for _round in range(ROUNDS)
            ]
            pinged, pivoted = map(median, zip(*pairs))
            figures = f"{pivoted:.1f} s against {pinged:.1f} s, {pivoted / pinged:.1f} times"
            show(
                f"{hosts}, pivot against ping",
                figures,
                f"at most {ALLOWANCE} times",
                is_met=pivoted <= ALLOWANCE * pinged,
            )


def _seconds(play: Callable[[], Outcome]) -> float:
    began = time.monotonic()
    outcome = play()
    if outcome.status or set(outcome.outcomes) - {"unchanged"}:
        raise SystemExit(f"The run failed, or had something to do: {outcome!r}")
    return time.monotonic() - began
