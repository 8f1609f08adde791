"""What a switch asks about the nodes that a deployment runs on."""

from __future__ import annotations

from .._base.checks import Check
from .._base.errors import Refusal
from .._service import confinement
from .._service.host import Host
from .._spec.deployment import Deployment


class SingleNode:
    """A deployment on this host alone. A group's head has a subclass that also asks its workers."""

    def __init__(self, host: Host, deployment: Deployment) -> None:
        self.host = host
        self.deployment = deployment

    def require_alive(self, patience: float) -> None:
        """Raises if another node has failed, or has been silent for that long."""

    def explain(self, failure: Refusal) -> Refusal:
        """A failed start, with what the other nodes know of it."""
        return failure

    def check_listeners(self) -> Check:
        return confinement.check_listeners(self.host, self.deployment)
