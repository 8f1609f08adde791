"""The loop of vllm-node.service, which runs on every node of a group."""

from __future__ import annotations

import syslog
import time

from .._errors import Refusal
from .._host import systemd
from . import enrolment, wire
from .head import Head
from .worker import Worker

TICK = 1


def run() -> None:
    node = enrolment.load()
    if not node:
        return
    beacon, role = wire.Beacon(node["group"]), Worker() if node["group"]["rank"] else Head()
    while node := enrolment.load():
        groups = [each["release"]["group"] for each in enrolment.deployments(node)]
        peers = {each["address"] for group in groups for each in group["nodes"]}
        try:
            role.act(node)
        except (Refusal, OSError) as error:
            systemd.log(str(error), syslog.LOG_ERR)
        beacon.show(role.state(), peers)
        time.sleep(TICK)
