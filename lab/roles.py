"""What the scenarios of the roles share: their host, and a way to converge it again with other variables."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from .drive import Outcome, Run
from .hosts import Host
from .places import CHECKOUT

HOST = Host(31)
SCENARIOS = CHECKOUT / "extensions/molecule"
STANDIN: dict[str, Any] = yaml.safe_load((SCENARIOS / "shared/vars/standin.yml").read_text())


def play(playbook: Path, scenario: str, *options: str, **variables: Any) -> Outcome:
    """With the scenario's inventory and the stand-in engine. shared/ansible.cfg says where the collection is."""
    inventory = SCENARIOS / scenario / "inventory"
    return Run(str(playbook), inventory, *options, cwd=SCENARIOS / "shared", **{**STANDIN, **variables}).wait()


def converge(scenario: str, *options: str, **variables: Any) -> Outcome:
    return play(SCENARIOS / scenario / "converge.yml", scenario, *options, **variables)
