"""An HAProxy that reads its files at a start or a reload. contract.py holds it to the real one."""

import re

from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._host.haproxy import Haproxy

LOAD_SECONDS = 0.05


def servers_in(text):
    """Each one's address, port, and whether it is open."""
    found, backend = {}, ""
    for first, name, *rest in (words for line in text.splitlines() if len(words := line.split()) > 1):
        backend = name if first == "backend" else backend
        if first == "server":
            address, _colon, port = rest[0].partition(":")
            found[f"{backend}/{name}"] = [address, int(port), "disabled" not in rest]
    return found


def names_in(text):
    return dict(line.split() for line in text.splitlines())


def variables_in(text):
    return {name: int(value) for name, value in re.findall(r"set.var proc\.([\w.]+) int\((\d+)\)", text)}


class SimulatedHaproxy(Haproxy):
    def __init__(self, machine):
        self.machine, self.disk = machine, machine.disk
        self._process, self._servers = None, {}
        self.variables, self.names = {}, {}

    @property
    def is_running(self):
        return bool(self._process and self._process.is_alive)

    @property
    def is_drained(self):
        return bool(self.variables.get("drained"))

    @property
    def routes(self):
        return [(address, port) for address, port, is_open in self._servers.values() if is_open and self.is_running]

    def routes_of(self, backend):
        servers = (each for name, each in self._servers.items() if name.startswith(f"{backend}/"))
        return [(address, port) for address, port, is_open in servers if is_open and self.is_running]

    def run(self, unit):
        if not self._has_files():
            return 1
        servers, settings = servers_in(self.disk.read(paths.GATEWAY_SERVERS)), self.disk.read(paths.GATEWAY_SETTINGS)
        variables = variables_in(self.disk.read(paths.GATEWAY_SERVERS))
        address, port = re.search(r"bind (\S+):(\d+)", settings).groups()
        self.machine.kernel.sleep(LOAD_SECONDS)
        if not self.machine.listen(address, int(port)):
            return 1
        self._process, self._servers, self.variables = unit.process, servers, variables
        self.names = names_in(self.disk.read(paths.GATEWAY_NAMES))
        self.machine.systemd.notify_ready(unit)
        self.machine.promise.watch()
        return self.machine.kernel.until(None)

    def reload(self, unit):
        """The old process answers until the new one is ready, and what it is told meanwhile is lost."""
        if not self._has_files():
            raise Refusal("The gateway's files do not pass its check.")
        servers, unit.state = servers_in(self.disk.read(paths.GATEWAY_SERVERS)), "reloading"

        variables = variables_in(self.disk.read(paths.GATEWAY_SERVERS))
        names = names_in(self.disk.read(paths.GATEWAY_NAMES))

        def take_over():
            self.machine.kernel.sleep(LOAD_SECONDS)
            self._servers, self.variables, self.names, unit.state = servers, variables, names, "active"
            self.machine.promise.watch()

        self.machine.kernel.spawn(unit.process, take_over)

    def ask(self, command):
        if command.startswith("show stat "):
            self._require_running()
            rows = (
                f"{name.replace('/', ',')},{'UP' if is_open else 'MAINT'},{address}:{port}\n"
                for name, (address, port, is_open) in self._servers.items()
            )
            return f"# pxname,svname,status,addr\n{''.join(rows)}\n"
        if "get var " in command:
            self._require_running()
            return f"type=sint value=<{self.variables.get(command.rpartition(' proc.')[2], 0)}>\n"
        if command.startswith("show map "):
            self._require_running()
            return "".join(f"0x1 {key} {value}\n" for key, value in self.names.items())
        if found := re.fullmatch(r"(add|set|del) map \S+ (\S+) ?(\S*)", command):
            with self.machine.effect("change a name"):
                self._require_running()
                self.names = {key: value for key, value in {**self.names, found[2]: found[3]}.items() if value}
            return ""
        if "set var proc.drained" in command:
            with self.machine.effect("drain or resume"):
                self._require_running()
                self.variables.update(variables_in(command))
            return ""
        if "set var " in command:
            self._require_running()
            self.variables.update(variables_in(command))
            return ""
        with self.machine.effect("set the routes"):
            self._require_running()
            return "".join(map(self._set, command.split(";")))

    def _set(self, command):
        name, what, value, port = re.fullmatch(r"set server (\S+) (\w+) (\S+)(?: port (\d+))?", command).groups()
        if name not in self._servers:
            return "No such server.\n"
        if what == "addr":
            self._servers[name][:2] = value, int(port)
        elif what == "state":
            self._servers[name][2] = value == "ready"
        self.machine.promise.watch()
        return ""

    def _has_files(self):
        return self.disk.exists(paths.GATEWAY_SERVERS) and self.disk.exists(paths.GATEWAY_SETTINGS)

    def _require_running(self):
        if not self.is_running:
            raise Refusal("The gateway does not answer.")
