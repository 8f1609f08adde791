"""A systemd that runs units from their text. contract.py holds it to the real one."""

import syslog
from dataclasses import dataclass, field
from functools import partial

from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._host.systemd import Systemd, boot_link

from . import unit_file


@dataclass
class Unit:
    name: str
    file: object = None  # as it was loaded
    state: str = "inactive"
    is_starting: bool = False
    is_restarting: bool = False
    is_paused: bool = False
    invocation: str = ""
    started_at: float = 0
    starts: list = field(default_factory=list)
    supervisor: object = None
    process: object = None
    argv: list = field(default_factory=list)

    @property
    def is_running(self):
        return bool(self.process and self.process.is_alive)


class SimulatedSystemd(Systemd):
    def __init__(self, machine):
        self.machine, self.kernel, self.disk = machine, machine.kernel, machine.disk
        self.units, self.lines = {}, {}

    def boot(self):
        self.units = {}
        for link in self.disk.glob(paths.UNITS, "*.target.wants/*"):
            if (unit := self.unit(link.name)).file:
                self._begin(unit)

    def unit(self, name):
        """systemd keeps the text of a unit that runs, has failed or is wanted, until it is told to reload."""
        unit = self.units.get(name) or self.units.setdefault(name, Unit(name))
        if unit.state == "inactive" and not (unit.file and self._is_enabled(unit)):
            unit.file = self._read(name)
        return unit

    def systemctl(self, verb, *arguments):
        names = [each for each in arguments if not each.startswith("--")]
        flags = dict(each.partition("=")[::2] for each in arguments if each.startswith("--"))
        if verb == "show":
            state = self._properties(self.unit(names[0]))
            return "".join(f"{name}={state[name]}\n" for name in flags["--property"].split(","))
        with self.machine.effect(" ".join(["systemctl", verb, *arguments])):
            units = list(map(self.unit, names))
            for unit in units:
                if not unit.file and (verb != "stop" or unit.state == "inactive"):
                    raise Refusal(f"Unit {unit.name} not found.")
            getattr(self, f"_do_{verb.replace('-', '_')}")(units, flags)
        if verb in ("start", "restart", "try-restart") and "--no-block" not in flags:
            self.kernel.until(lambda: not any(unit.is_starting for unit in units))
            if failed := [unit.name for unit in units if unit.state == "failed"]:
                raise Refusal(f"Job for {failed[0]} failed.")
        return ""

    def journal(self, invocation, last=None, within=None):
        lines = [text for at, text in self.lines.get(invocation, []) if not within or at >= self.kernel.now - within]
        return iter(lines[-last:] if last else lines)

    def sync_journal(self):
        """Lines are there as soon as they are logged."""

    def log(self, text, priority=syslog.LOG_INFO):
        process = self.kernel.current
        self.lines.setdefault(f"{process.pid:032x}", []).append((self.kernel.now, f"{text}\n"))
        self.machine.note(f"{process.name} says: {text}")
        if text.startswith("Traceback"):
            self.machine.promise.fail(f"the agent has a fault: {text}")

    def pids(self, unit):
        return [self.units[unit].process.pid] if self.unit(unit).is_running else []

    def is_foreign(self, unit):
        text = self.disk.read(paths.UNITS / unit)
        return bool(text) and "modelops.vllm" not in text.partition("\n")[0]

    def require_own(self, units):
        if foreign := list(filter(self.is_foreign, units)):
            raise Refusal(f"{foreign[0]} is someone else's.")

    def _properties(self, unit):
        return {
            "LoadState": "loaded" if unit.file else "not-found",
            "ActiveState": unit.state,
            "SubState": "auto-restart" if unit.is_restarting else "running" if unit.is_running else "dead",
            "UnitFileState": "" if not unit.file else "enabled" if self._is_enabled(unit) else "disabled",
            "InvocationID": unit.invocation,
            "MainPID": unit.process.pid if unit.is_running else 0,
            "ExecMainStartTimestampMonotonic": int(unit.started_at * 1e6),
            "Job": "1" if unit.is_starting else "",
            "Transient": "no",
        }

    def _read(self, name):
        if not (text := self.disk.read(paths.UNITS / name)):
            return None
        drop_ins = (data.decode() for path, data in self.disk.files.items() if f"/{name}.d/" in path)
        return unit_file.parse("\n".join([text, *drop_ins]))

    def _link(self, unit):
        return str(boot_link(unit.name, unit.file.get("WantedBy", "multi-user.target")))

    def _is_enabled(self, unit):
        return self._link(unit) in self.disk.links

    def _do_daemon_reload(self, _units, _flags):
        for unit in self.units.values():
            unit.file = None if unit.state == "inactive" else self._read(unit.name)

    def _do_enable(self, units, flags):
        self.disk.links.update({self._link(unit): str(paths.UNITS / unit.name) for unit in units})
        if "--no-reload" not in flags:
            self._do_daemon_reload(units, flags)

    def _do_disable(self, units, flags):
        for unit in units:
            self.disk.links.pop(self._link(unit), None)
        if "--no-reload" not in flags:
            self._do_daemon_reload(units, flags)

    def _do_start(self, units, _flags):
        for unit in units:
            self._begin(unit)

    def _do_stop(self, units, _flags):
        self.machine.promise.before_stop([unit.process for unit in units])
        for unit in units:
            for process in filter(None, (unit.supervisor, unit.process)):
                process.kill()
            unit.is_starting = unit.is_restarting = False
            if unit.state != "failed":
                unit.state = "inactive"

    def _do_restart(self, units, flags):
        self._do_stop(units, flags)
        self._do_start(units, flags)

    def _do_try_restart(self, units, flags):
        self._do_restart([unit for unit in units if unit.state in ("active", "activating")], flags)

    def _do_reset_failed(self, units, _flags):
        for unit in units:
            unit.starts.clear()
            unit.state = "inactive" if unit.state == "failed" else unit.state

    def _do_reload(self, units, _flags):
        (unit,) = units
        if unit.state not in ("active", "reloading"):
            raise Refusal(f"{unit.name} is not active, cannot reload.")
        self.machine.haproxy.reload(unit)

    def _do_kill(self, units, flags):
        for unit in units:
            if not unit.is_running:
                raise Refusal(f"{unit.name} has no process to kill.")
            unit.is_paused = flags["--signal"] == "SIGSTOP"
            if flags["--signal"] == "SIGKILL":
                self.machine.promise.before_stop([unit.process])
                unit.process.kill()

    def _begin(self, unit):
        """What it wants is started even if it runs already."""
        for wanted in map(self.unit, unit.file.words("Wants")):
            if wanted.file:
                self._begin(wanted)
        if unit.is_starting or unit.state in ("active", "reloading"):
            return
        if unit.supervisor:
            unit.supervisor.kill()
        unit.is_starting, unit.is_restarting = True, False
        work = self._tick if unit.name.endswith(".timer") else self._supervise
        unit.supervisor = self.machine.start("systemd", partial(work, unit))

    def _tick(self, timer):
        timer.state, timer.is_starting = "active", False
        self.kernel.sleep(timer.file.seconds("OnActiveSec"))
        while timer.file and (service := self.unit(timer.name.replace(".timer", ".service"))).file:
            self._begin(service)
            self.kernel.until(lambda: not service.is_starting)
            self.kernel.sleep(timer.file.seconds("OnUnitInactiveSec") if timer.file else 0)

    def _supervise(self, unit):
        file, kind = unit.file, unit.file.get("Type")
        earlier = [self.units[name] for name in file.words("After") if name in self.units]
        self.kernel.until(lambda: not any(each.is_starting for each in earlier))
        window = self.kernel.now - file.seconds("StartLimitIntervalSec", 10)
        unit.starts = [at for at in unit.starts if at > window] + [self.kernel.now]
        if len(unit.starts) > int(file.get("StartLimitBurst", "5")):
            unit.state, unit.is_starting = "failed", False
            return
        unit.state = "activating"
        if any(self.machine.execute(unit, condition) for condition in file.commands("ExecCondition")):
            unit.state, unit.is_starting = "inactive", False
            return
        status = self._run(unit, is_up_at_once=kind not in ("oneshot", "notify"))
        unit.state, unit.is_starting = "failed" if status else "inactive", False
        if file.get("Restart") == "always" or (status and file.get("Restart") == "on-failure"):
            self.kernel.sleep(0.001)  # whoever waits for the start sees that it failed
            unit.state, unit.is_restarting = "activating", True
            self.kernel.sleep(file.seconds("RestartSec", 0.1))
            if unit.file:
                self._begin(unit)
            else:
                unit.state, unit.is_restarting = "failed", False

    def _run(self, unit, *, is_up_at_once):
        ended = []
        unit.argv, unit.is_paused = unit.file.words("ExecStart"), False
        process = unit.process = self.machine.start(
            unit.name, lambda: ended.append(self.machine.execute(unit, unit.argv))
        )
        unit.invocation, unit.started_at = f"{process.pid:032x}", self.machine.host.clock.monotonic()
        if is_up_at_once:
            self.notify_ready(unit)
        self.kernel.until(lambda: not process.is_alive)
        return ended[0] if ended else "killed"

    def notify_ready(self, unit):
        unit.state, unit.is_starting = "active", False
