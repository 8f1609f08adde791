"""The smaller adapters of a simulated machine."""

import json
from concurrent.futures import Future
from dataclasses import dataclass
from urllib.parse import urlsplit

from ansible_collections.modelops.vllm.plugins.module_utils._base.checks import check, failure_message
from ansible_collections.modelops.vllm.plugins.module_utils._host.clock import Clock
from ansible_collections.modelops.vllm.plugins.module_utils._host.gpus import Cards
from ansible_collections.modelops.vllm.plugins.module_utils._host.network import Listener, Network
from ansible_collections.modelops.vllm.plugins.module_utils._host.processes import Processes
from ansible_collections.modelops.vllm.plugins.module_utils._host.servers import Servers, Silent
from ansible_collections.modelops.vllm.plugins.module_utils._host.status_protocol import Nodes
from ansible_collections.modelops.vllm.plugins.module_utils._service.supplies import Supplies
from ansible_collections.modelops.vllm.plugins.module_utils._switch.gates import Gates

EPOCH = 1_900_000_000
SHORTEST_SLEEP = 0.5  # the code polls far more often, which would only cost time here
VERSION = "0.35.0"
FAULTS_UNDER_LOAD = ("sluggish", "spoilt by load")


class Part:
    def __init__(self, machine):
        self.machine, self.kernel = machine, machine.kernel


class SimulatedClock(Part, Clock):
    def monotonic(self):
        return self.kernel.now - self.machine.booted_at

    def time(self):
        return EPOCH + self.kernel.now

    def sleep(self, seconds):
        self.kernel.sleep(max(seconds, SHORTEST_SLEEP))

    def beside(self, work):
        future = Future()

        def run():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        self.kernel.spawn(self.kernel.current, run)
        self.kernel.sleep(0)
        return future


class SimulatedCards(Part, Cards):
    def survey(self, *, in_full=False):
        return list(map(self._card, range(self.machine.gpus)))

    def _card(self, index):
        holders = [
            {
                "pid": each.process.pid,
                "name": "vllm",
                "unit": each.unit.name,
                "memory_mib": 1800 if each.is_asleep else 73000,
            }
            for each in self.machine.engines
            if each.has_gpus and index in each.gpus
        ]
        return {
            "index": index,
            "uuid": f"GPU-lab-{index}",
            "name": "NVIDIA H100",
            "card": "h100",
            "memory_mib": 81559,
            "memory_used_mib": sum(each["memory_mib"] for each in holders),
            "compute_capability": "9.0",
            "driver": "595.58.03",
            "holders": holders,
        }


class SimulatedNetwork(Part, Network):
    def listeners(self, pids):
        return {Listener(*at) for at, process in self.machine.ports.items() if process.is_alive and process.pid in pids}

    def connections_to(self, ends):
        return sum(each.fault == "busy" and each.at in ends for each in self.machine.engines)

    def is_listening(self, address, port):
        return (address, port) in self.machine.ports and self.machine.ports[address, port].is_alive

    def bind_error(self, address, port):
        return "Address already in use" if self.is_listening(address, port) else ""


class SimulatedProcesses(Part, Processes):
    def bytes_taken_in(self, pid):
        return 0

    def resident_bytes(self, pid):
        return 0

    def available_bytes(self):
        return self.machine.free_ram

    def cores(self):
        return 16

    def command_line(self, pid):
        units = self.machine.systemd.units.values()
        return next((unit.argv for unit in units if unit.is_running and unit.process.pid == pid), [""])


class SimulatedServers(Part, Servers):
    def engine(self, url):
        return self.machine.engine_at((urlsplit(url).hostname, urlsplit(url).port))

    def try_out(self, url, call, timeout):
        engine = self.engine(url)
        if engine and engine.answers and engine.fault != "busy":
            return
        self.kernel.until(lambda: not (engine and engine.process.is_alive), timeout)
        raise Silent(f"{url} did not answer.")

    def order(self, url, path, timeout):
        with self.machine.effect(f"ask {url} for {path}"):
            if not ((engine := self.engine(url)) and engine.obeys(path)):
                raise Silent(f"{url} did not answer.")

    def is_healthy(self, url, timeout):
        return bool(self.engine(url))

    def work(self, url, timeout):
        engine = self.engine(url)
        return engine and [f"vllm:generation_tokens_total {self.kernel.now if engine.fault == 'busy' else 0}"]


class SimulatedNodes(Part, Nodes):
    def ask(self, group, node):
        process, text, readers = self.machine.world.machines[node.name].published
        return json.loads(text) if process and process.is_alive and group.own_node.address in readers else None

    def listen(self, group):
        def publish(state, to):
            self.machine.published = self.kernel.current, json.dumps(state), to

        return publish


@dataclass
class Build:
    digest: str
    version: str
    exists: bool = True

    def is_untouched_since(self, time):
        return self.digest == "build-0"

    def difference(self, version):
        return "the engine is no longer the build that passed its gates"


class SimulatedSupplies(Part, Supplies):
    """Every release's files are there, and the machine has one build of the engine at a time."""

    def build(self, release, *, remember=False):
        return Build(self.machine.build, release.engine["version"])

    def edits(self, release):
        return []

    def missing(self, release, *, hashing=True):
        return []

    def weights_bytes(self, release):
        return 100 << 30

    def overwritten(self, release):
        return []

    def gone(self, known):
        return {}

    def owns_account(self, release):
        return True

    def claim(self, release):
        """Nothing prunes here."""

    def warm_page_cache(self, release, emit):
        """There are no weights to read."""

    def make_home(self, release):
        """There are no accounts."""


class SimulatedGates(Part, Gates):
    def prepare(self, release):
        """No profile here has assertions of its own."""

    def smoke(self, urls, given):
        checks = list(map(self.judge, urls))
        if not (given.get("brief") or failure_message(checks)):
            self.machine.world.before_effect(self.machine, "pass the smoke gate")
            for engine in filter(None, map(self.machine.host.servers.engine, urls)):
                # What the later gates would find is settled already.
                for each in (engine, *engine.peers) if engine.fault not in FAULTS_UNDER_LOAD else ():
                    each.machine.promise.passed.add(each.identity)
        return {"checks": checks, "reference": None}

    def bench(self, given):
        self.kernel.sleep(self.machine.bench_seconds)
        engine = self.machine.host.servers.engine(given["url"])
        if engine and engine.fault == "spoilt by load":
            engine.fault = "nonsense"
        status = "pass" if engine and engine.fault != "sluggish" else "fail"
        return {"checks": [check("regression", status, "Measured.")], "points": []}

    def judge(self, url):
        self.kernel.sleep(0.2)
        engine = self.machine.host.servers.engine(url)
        if engine and engine.answers and engine.talks_sense:
            return check("fact", "pass", "Paris.")
        return check("fact", "fail", f"{url} gives no sound answer.")
