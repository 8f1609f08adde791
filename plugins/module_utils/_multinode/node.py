"""The loop of vllm-node.service, which runs on every node of a group."""

from __future__ import annotations

import syslog

from .._base.errors import Refusal
from .._service.store import ServiceStore
from . import membership
from .head import Head
from .worker import Worker

TICK = 1


def run(store: ServiceStore) -> None:
    host = store.host
    if not (member := membership.load(host)):
        return
    publish, role = host.nodes.listen(member.group), Worker(store) if member.group.rank else Head(store)
    while member := membership.load(host):
        peers = {node.address for group in member.groups(store) for node in group.nodes}
        try:
            role.act(member)
        except (Refusal, OSError) as error:
            host.systemd.log(str(error), syslog.LOG_ERR)
        publish(role.state(), peers)
        host.clock.sleep(TICK)
