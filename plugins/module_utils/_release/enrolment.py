"""Makes a host a node of a group, or ends that. A node runs vllm-node.service."""

from __future__ import annotations

from dataclasses import asdict
from typing import TypedDict

from .. import _files
from .._errors import Refusal
from .._host import paths, systemd
from . import group, record, wire
from .group import Group
from .jobs import Timeouts
from .record import Deployment

UNIT = "vllm-node.service"
FORMAT = 1


class Enrolment(TypedDict):
    format: int
    group: Group
    staged: Deployment
    timeouts: dict[str, float]
    revert_after: float


def load() -> Enrolment | None:
    stored: Enrolment | None = _files.read_json(paths.NODE)
    return stored


def deployments(node: Enrolment) -> list[Deployment]:
    """All that this host could be asked to run for its head, the staged one first."""
    held = [node["staged"], *record.served(record.load())]
    return [each for each in held if (its := group.of(each)) and group.seat(its) == group.seat(node["group"])]


def enrol(staged: Deployment, timeouts: Timeouts, revert_after: float) -> None:
    before, its = load(), staged["release"]["group"]
    node = Enrolment(format=FORMAT, group=its, staged=staged, timeouts=asdict(timeouts), revert_after=revert_after)
    _files.write_json(paths.NODE, node)
    if not systemd.boot_link(UNIT).is_symlink():
        systemd.systemctl("enable", UNIT)
    has_moved = before and group.seat(before["group"]) != group.seat(its)
    systemd.systemctl("restart" if has_moved else "start", UNIT)


def leave() -> None:
    if load():
        systemd.stop([UNIT])
        for path in (systemd.boot_link(UNIT), paths.FOLLOWING, paths.NODE):
            path.unlink(missing_ok=True)


def require_head_at_rest() -> None:
    """A worker's own lock lapses while its head switches, so the head is asked."""
    node = load()
    if node and node["group"]["rank"]:
        head = node["group"]["nodes"][0]
        if (wire.ask(node["group"], head) or {}).get("switching"):
            raise Refusal(f"This host's head, {head['name']}, is in a switch.", "Run this again when that has ended.")
