"""A host on which nothing happens, for tests of what is read from one. tests/simulation has one that moves."""

from dataclasses import replace
from types import SimpleNamespace

from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host.haproxy import UNIT, Haproxy
from ansible_collections.modelops.vllm.plugins.module_utils._host.systemd import Systemd
from ansible_collections.modelops.vllm.plugins.module_utils._service.host import Host
from ansible_collections.modelops.vllm.plugins.module_utils._service.store import ServiceStore


class Units(Systemd):
    """Those named are active. It takes no order."""

    def __init__(self, *active):
        self.active = set(active)

    def systemctl(self, verb, *arguments):
        raise AssertionError(f"systemctl {verb} {arguments}")

    def show(self, unit, *properties):
        state = "active" if unit in self.active else "inactive"
        known = {"ActiveState": state, "LoadState": "loaded", "InvocationID": unit, "MainPID": "0"}
        return {name: known[name] for name in properties}

    def pids(self, unit):
        return []

    def is_foreign(self, unit):
        return False

    def log(self, text, priority=0):
        print(text)


class Gateway(Haproxy):
    def __init__(self, stat):
        self.stat = stat

    def ask(self, command):
        if not self.stat:
            raise Refusal("The gateway does not answer.")
        return self.stat


def host(*active, gpus=(), stat="", **parts):
    """With `stat`, a gateway runs and gives that table. Its files lie where the fixture host_paths puts them."""
    cards = SimpleNamespace(survey=lambda in_full=False: list(gpus))
    return replace(Host(Units(*active, *[UNIT] * bool(stat)), Gateway(stat), cards), **parts)


def store(*active, **parts):
    return ServiceStore(host(*active, **parts))
