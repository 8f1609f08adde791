"""Makes a host a node of a group, or ends that. A node runs vllm-node.service."""

from __future__ import annotations

from dataclasses import dataclass

from .._base import values
from .._base.errors import Refusal
from .._host import paths
from .._host.systemd import boot_link
from .._service.host import Host
from .._service.store import ServiceStore
from .._spec.deployment import Deployment
from .._spec.group import NODE_UNIT, Group
from .._switch.jobs import Timeouts

FORMAT = 1


@dataclass(frozen=True)
class Membership:
    group: Group
    staged: Deployment
    timeouts: Timeouts
    revert_after: float
    format: int = FORMAT

    def deployments(self, store: ServiceStore) -> list[Deployment]:
        """All that this host could be asked to run for its head, the staged one first."""
        held = [self.staged, *store.load().served]
        return [each for each in held if each.group and each.group.seat == self.group.seat]

    def groups(self, store: ServiceStore) -> list[Group]:
        return [each.group for each in self.deployments(store) if each.group]


def load(host: Host) -> Membership | None:
    if not (stored := host.disk.read_json(paths.NODE)):
        return None
    return values.from_json(
        Membership, stored, group=Group.from_json, staged=Deployment.from_json, timeouts=values.one(Timeouts)
    )


def join(host: Host, membership: Membership) -> None:
    before = load(host)
    host.disk.write_json(paths.NODE, values.to_json(membership))
    if not host.starts_at_boot(NODE_UNIT):
        host.systemd.systemctl("enable", NODE_UNIT)
    has_moved = before and before.group.seat != membership.group.seat
    host.systemd.systemctl("restart" if has_moved else "start", NODE_UNIT)


def leave(host: Host) -> None:
    if load(host):
        if not host.systemd.is_foreign(NODE_UNIT):
            host.systemd.stop([NODE_UNIT])
            host.disk.remove(boot_link(NODE_UNIT))
        for path in (paths.FOLLOWING, paths.NODE):
            host.disk.remove(path)


def require_head_at_rest(host: Host) -> None:
    """A worker's own lock lapses while its head switches, so the head is asked."""
    if (member := load(host)) and member.group.rank:
        head = member.group.head
        if (host.nodes.ask(member.group, head) or {}).get("switching"):
            raise Refusal(f"This host's head, {head.name}, is in a switch.", "Run this again when that has ended.")
