"""One run of `vllm serve`. A model's name can give it a fault."""

import re

from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._service.unit_text import service_of

# These fail in the smoke gate, by exiting, and by falling silent during the start.
FAULTY_MODELS = ("nonsense", "crash", "stall")
LOG_EVERY = 2


class Engine:
    def __init__(self, machine, unit):
        self.machine, self.unit, self.process = machine, unit, unit.process
        self.options = dict(word.split("=", 1) for word in unit.argv if re.match(r"--.*=", word))
        self.model = unit.argv[unit.argv.index("--served-model-name") + 1]
        self.service = service_of(machine.disk.read(paths.UNITS / unit.name))
        self.at = self.options["--host"], int(self.options["--port"])
        variables = dict(word.split("=", 1) for word in unit.file.words("Environment"))
        self.gpus = [int(each.rpartition("-")[2]) for each in variables["CUDA_VISIBLE_DEVICES"].split(",")]
        # What the gates vouch for, if they pass.
        self.identity = tuple(unit.argv), tuple(self.gpus), machine.build
        self.fault = machine.take_fault(self.model)
        self.rank = int(self.options.get("--node-rank", 0))
        self.peers = []
        self.has_gpus = self.is_listening = self.is_asleep = False

    @property
    def answers(self):
        """A busy one does too, after its queue."""
        is_whole = all(each.process.is_alive for each in (self, *self.peers))
        return is_whole and self.is_listening and self.fault != "hang" and not self.is_asleep

    @property
    def talks_sense(self):
        return self.fault != "nonsense" and all(each.model == self.model for each in self.peers)

    @property
    def _is_crowded(self):
        others = (each for each in self.machine.engines if each is not self and each.has_gpus and not each.is_asleep)
        return any(set(each.gpus) & set(self.gpus) for each in others)

    def obeys(self, path):
        """To sleep or to wake. A wake leaves the fault that the machine has for the next one."""
        if path.startswith("/sleep"):
            if not self.is_asleep and self in self.machine.heard:
                self.machine.promise.fail(f"{self.unit.name} was put to sleep while it answered clients")
            self.is_asleep = True
        elif self.is_asleep and not self._is_crowded:
            self.is_asleep, self.fault = False, self.machine.wake_faults.pop(self.model, self.fault)
        return self.is_asleep == path.startswith("/sleep")

    def run(self):
        self._work("non-default args: {}", 0.3)
        self._work("Initializing a V1 LLM engine", 0.7)
        if self._is_crowded:
            return self._exit("torch.OutOfMemoryError: CUDA out of memory.")
        self.has_gpus = True
        self._work("Starting to load model", 0.3)
        if self.fault == "crash":
            return self._exit("RuntimeError: Engine core initialization failed.")
        for shard in range(100 if self.fault == "slow" else 0):
            self._work(f"Loading safetensors checkpoint shards: {shard}%", LOG_EVERY)
        if self.fault != "stall" and not self.rank:
            self._meet_workers()
            if not self.machine.listen(*self.at):
                return self._exit("OSError: [Errno 98] Address already in use")
            self.is_listening = True
            self.machine.promise.watch()
        return self.machine.kernel.until(None)

    def _meet_workers(self):
        """Any rank that dials its port gets in, whichever release it runs."""

        def dialling():
            others = (each for machine in self.machine.world.machines.values() for each in machine.engines)
            here = self.options["--master-addr"]
            return [each for each in others if each.rank and each.has_gpus and each.options["--master-addr"] == here]

        if count := int(self.options.get("--nnodes", 1)) - 1:
            self.machine.kernel.until(lambda: len(dialling()) >= count)
            self.peers = dialling()

    def _work(self, line, seconds):
        self.machine.systemd.log(line)
        self.machine.kernel.sleep(seconds)
        self.machine.kernel.until(lambda: not self.unit.is_paused)

    def _exit(self, line):
        self.machine.systemd.log(line)
        return 1
