"""Every test starts with the whole fleet serving `blue`, and a client polls each host throughout."""

import contextlib
from pathlib import Path

import pytest

from lab.client import Poller, ask
from lab.drive import Run, gateway, shell, wait_for
from lab.hosts import Host

INVENTORY = Path(__file__).parents[1] / "inventory"
HOSTS = [Host(21), Host(22), Host(23)]


class Fleet:
    hosts = HOSTS
    inventory = INVENTORY

    def __init__(self, clients):
        self.clients = clients

    def begin(self, playbook, *hosts, options=(), **variables):
        limit = ["--limit", ",".join(host.name for host in hosts)] if hosts else []
        return Run(playbook, INVENTORY, *limit, *options, **variables)

    def run(self, playbook, *hosts, **variables):
        return self.begin(playbook, *hosts, **variables).wait()

    def story(self, host):
        """Who has answered this host's client so far in the test, with `-` for the gateway's 503."""
        client = self.clients[host]
        asked = len(client.answers)
        wait_for(lambda: len(client.answers) > asked + 1)
        return [source.replace("service_unavailable 10", "-") for source in client.story]

    def set_fault(self, host, model, fault):
        shell(host, f"for home in /opt/modelops-vllm/home/*/; do echo {fault} > $home/fault-{model}; done")

    def wait_until(self, host, condition):
        shell(host, f"for _ in $(seq 2400); do if {condition}; then exit; fi; sleep 0.05; done; exit 1")

    def wait_for_progress(self, host, text):
        self.wait_until(host, f"grep -qsF '{text}' /run/modelops-vllm/job.json")


@pytest.fixture
def inventory():
    return INVENTORY


@pytest.fixture
def fleet():
    for host in HOSTS:
        # The lease is that of a controller that an earlier test killed.
        shell(host, "rm -f /opt/modelops-vllm/home/*/fault-* /run/modelops-vllm/{job,lease}.json")
    if astray := [host for host in HOSTS if ask(gateway(host)).source != "blue"]:
        back = Fleet({}).run("rollback", *astray, vllm_pivot_rollback_to="blue", vllm_pivot_batches=[3])
        assert back.status == 0, back
    with contextlib.ExitStack() as stack:
        clients = {host: stack.enter_context(Poller(gateway(host), pause=0.1)) for host in HOSTS}
        yield Fleet(clients)
    for client in clients.values():
        assert "bad" not in client.story, "a client got an answer from a release that did not pass"
