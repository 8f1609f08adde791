"""One simulated host: its parts, its processes, and what can be done to it from outside."""

import contextlib
from pathlib import Path

from ansible_collections.modelops.vllm.plugins.module_utils._agent import agent
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import haproxy, paths
from ansible_collections.modelops.vllm.plugins.module_utils._service.host import Host
from ansible_collections.modelops.vllm.plugins.module_utils._service.store import ServiceStore

from . import adapters
from .disk import SimulatedDisk
from .engine import FAULTY_MODELS, Engine
from .haproxy import SimulatedHaproxy
from .promise import Promise
from .systemd import SimulatedSystemd

EFFECT_SECONDS = 0.002  # so that other processes get a turn between any two
BOOT_SECONDS = 1


class Machine:
    def __init__(self, world, name, address, gpus):
        self.world, self.kernel = world, world.kernel
        self.name, self.address, self.gpus = name, address, gpus
        self.is_up, self.booted_at = True, 0
        self.build = "build-0"
        self.faults = {}  # by model, those that it has on this machine alone
        self.next_fault = ""  # of the next engine that starts
        self.wake_faults, self.free_ram = {}, 1 << 40
        # Further ones that units can name, by path.
        self.programs = {"test": lambda _not, _exists, path: int(self.disk.exists(Path(path)))}
        self.ports, self.published = {}, (None, "", ())
        self._processes, self._engines = [], []
        self.disk = SimulatedDisk(self)
        self.systemd, self.haproxy = SimulatedSystemd(self), SimulatedHaproxy(self)
        self.gates, self.promise = adapters.SimulatedGates(self), Promise(self)
        self.bench_seconds = 0.5
        self.host = Host(
            systemd=self.systemd,
            haproxy=self.haproxy,
            disk=self.disk,
            cards=adapters.SimulatedCards(self),
            clock=adapters.SimulatedClock(self),
            network=adapters.SimulatedNetwork(self),
            processes=adapters.SimulatedProcesses(self),
            servers=adapters.SimulatedServers(self),
            nodes=adapters.SimulatedNodes(self),
            supplies=adapters.SimulatedSupplies(self),
        )
        self.store = ServiceStore(self.host)

    @property
    def engines(self):
        self._engines = [each for each in self._engines if each.process.is_alive]
        return self._engines

    def engine_at(self, at):
        return next((each for each in self.engines if each.at == at and each.is_listening), None)

    @property
    def heard(self):
        """The engines from which a client of the public port can get an answer."""
        routes = (*self.haproxy.routes_of("vllm"), self.public)
        return [each for at in routes if (each := self.engine_at(at)) and each.answers]

    def heard_from(self, service):
        """By a client that asks for the service's name."""
        backend = f"vllm-{self.haproxy.names.get(service.encode().hex().upper())}"
        return [each for at in self.haproxy.routes_of(backend) if (each := self.engine_at(at)) and each.answers]

    @property
    def serves(self):
        return "+".join(sorted({each.model for each in self.heard}))

    @property
    def public(self):
        return "127.0.0.1", 8000

    def note(self, text):
        self.world.note(f"{self.name}: {text}")

    @contextlib.contextmanager
    def effect(self, what):
        """Every change to the machine goes through here, where it can be interrupted and the promise is watched."""
        self.kernel.sleep(EFFECT_SECONDS)
        self.world.before_effect(self, what)
        yield
        self.promise.watch()

    def start(self, name, work):
        process = self.kernel.process(name)
        self._processes = [*(each for each in self._processes if each.is_alive), process]

        def run():
            work()
            process.kill()  # with its threads

        self.kernel.spawn(process, run)
        return process

    def execute(self, unit, argv):
        """Runs a unit's command, and gives its exit status."""
        argv = argv[argv[0].endswith("/env") :]
        program = argv[0].lstrip("+")
        if str(paths.AGENT) in argv:
            return self._run_agent(argv[argv.index(str(paths.AGENT)) + 1 :])
        if program == str(paths.GUARD):
            return int(not self.disk.exists(paths.GUARD) or argv[2] != self.build)
        if program.endswith("/bin/vllm"):
            self._engines.append(engine := Engine(self, unit))
            return engine.run()
        if "/usr/sbin/haproxy" in argv:
            return self.haproxy.run(unit)
        return self.programs[program](*argv[1:])

    def listen(self, address, port):
        if self.host.network.is_listening(address, port):
            return False
        self.ports[address, port] = self.kernel.current
        return True

    def take_fault(self, model):
        once, self.next_fault = self.next_fault, ""
        return once or self.faults.get(model) or (model if model in FAULTY_MODELS else "")

    def power_cycle(self):
        self.note("loses power")
        for process in self._processes:
            process.kill()
        self.is_up = False
        self.disk.lose_power()
        self.start("firmware", self._boot)

    def rebuild_engine(self):
        self.note("its engine's packages are changed")
        self.build += "+"

    def reload_gateway(self):
        if self.systemd.is_active(haproxy.UNIT) and self.disk.exists(paths.GATEWAY_SERVERS):
            self.note("the gateway is reloaded")
            self.haproxy.reload(self.systemd.unit(haproxy.UNIT))

    def kill(self, unit):
        if (found := self.systemd.unit(unit)).is_running:
            self.note(f"{unit} is killed")
            found.process.kill()

    def drop_connection(self):
        """Returns how many calls of vllm_switch lose their answer."""
        calls = [each for each in self._processes if each.is_alive and each.name == "vllm_switch"]
        for each in calls:
            each.kill()
        return len(calls)

    def _boot(self):
        self.kernel.sleep(BOOT_SECONDS)
        self.is_up, self.booted_at = True, self.kernel.now
        self.systemd.boot()

    def _run_agent(self, arguments):
        try:
            agent.run(self.host, self.gates, *arguments)
        except (Refusal, OSError) as error:
            self.note(f"the agent exits: {error}")
            return 1
        return 0
