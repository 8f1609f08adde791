"""The release units on a host: their files, their guards and their boot links."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from .._host import paths
from .._host.systemd import LAUNCHER, boot_link
from .._spec import sharing
from .._spec.deployment import Deployment, Replica, units
from .._spec.release import is_folder
from . import confinement
from .host import Host
from .unit_text import MARK, argument_lines, service_of

# A drop-in, so that it also guards a unit whose stored text must stay as it is.
GUARD = """\
# Managed by modelops.vllm. It keeps an engine from starting that is no longer the build that passed its gates.
[Service]
ExecCondition=+{program}{arguments}
# It may have to read the whole engine.
TimeoutStartSec=15min
"""
WEIGHTS = """\
# Nor may it start with a folder of weights that has been overwritten, which may take long to read.
ExecCondition=+{program}{arguments}
TimeoutStartSec=3h
"""
AWAKE = """\
# If it dies in its sleep, it must not start again on cards that another release has.
ExecCondition=+{launcher} test ! -e {mark}
"""
TURN = """\
# Another service may share its cards. vLLM measures their free memory, so only one may start at a time.
ExecStartPre=-+{program}{arguments}
TimeoutStartSec=3h
"""
GUARD_FILE = "modelops-vllm-engine.conf"
ENDPOINT = re.compile(r"--host=([\d.]+).*?--port=(\d+)", re.DOTALL)


def installed(host: Host) -> list[str]:
    """Those of the service. Anyone else's vllm-*.service is not among them."""
    return [name for name, service in _owners(host).items() if service == host.service]


def services(host: Host) -> set[str]:
    return set(_owners(host).values())


def _owners(host: Host) -> dict[str, str]:
    texts = {path.name: host.disk.read(path) for path in host.disk.glob(paths.UNITS, "vllm-*.service")}
    return {name: service_of(text) for name, text in texts.items() if text.startswith(MARK)}


def others(host: Host, deployment: Deployment | None, replaced: Deployment | None = None) -> list[str]:
    """The release units besides this deployment's. Those that it replaced count even if edited or deleted."""
    return sorted({*installed(host), *units(replaced)} - set(units(deployment)))


def asleep(host: Host) -> list[str]:
    """Those of all services."""
    return [path.name for path in host.disk.glob(paths.ASLEEP, "*.service") if host.systemd.is_active(path.name)]


def mark_asleep(host: Host, names: Collection[str], is_asleep: bool) -> None:
    for path in map(paths.ASLEEP.joinpath, names):
        if host.disk.exists(path) != is_asleep:
            host.disk.write(path, "asleep\n") if is_asleep else host.disk.remove(path)


def strays(host: Host, deployment: Deployment | None, replaced: Deployment | None = None) -> list[str]:
    """The others, but for those that are on standby."""
    return sorted(set(others(host, deployment, replaced)) - set(asleep(host)))


def stop(host: Host, names: Collection[str]) -> None:
    host.systemd.stop(names)
    mark_asleep(host, names, False)


def running(host: Host, current: Deployment | None) -> dict[str, tuple[str, int]]:
    """The address and port of each release unit that runs or is about to."""
    found = {}
    recorded = {replica.unit: replica.text for replica in current.replicas} if current else {}
    for name in others(host, None, current):
        state = host.systemd.show(name, "ActiveState", "MainPID")
        if state["ActiveState"] in ("active", "activating"):
            # The process knows best, since its unit may have been edited after it began.
            said = [*host.processes.command_line(int(state["MainPID"])), text_of(host, name), recorded.get(name, "")]
            if endpoint := ENDPOINT.search(" ".join(said)):
                found[name] = endpoint[1], int(endpoint[2])
    return found


def text_of(host: Host, name: str) -> str:
    return host.disk.read(paths.UNITS / name)


def is_intact(host: Host, replica: Replica) -> bool:
    return text_of(host, replica.unit) == replica.text


def is_up(host: Host, deployment: Deployment) -> bool:
    return all(is_intact(host, each) and host.systemd.is_active(each.unit) for each in deployment.replicas)


def runs_an_edit(host: Host, replica: Replica) -> bool:
    """Whether its process was started from another text than the recorded one."""
    path = paths.UNITS / replica.unit
    if is_intact(host, replica) or not (host.disk.exists(path) and host.systemd.is_active(replica.unit)):
        return False
    age = host.clock.monotonic() - host.systemd.started_at(replica.unit)
    return host.disk.written_at(path) < host.clock.time() - age


def takes_turns(deployment: Deployment) -> bool:
    """Whether its start waits for any other on its cards, and holds those up until it listens."""
    return bool(deployment.gpus) and sharing.leaves_room(deployment.release.serve)


def is_guarded(host: Host, deployment: Deployment) -> bool:
    return all(host.disk.read(path) == text for path, text in _guards(deployment).items())


def guard(host: Host, deployment: Deployment) -> None:
    _install(host, _guards(deployment))


def write(host: Host, deployment: Deployment, but: Collection[str] = ()) -> None:
    host.supplies.make_home(deployment.release)
    # Only if it is used, so that a unit from before the plugin can be restored on a full disk.
    if str(paths.PLUGIN) in deployment.replicas[0].text:
        confinement.install_plugin(host)
    texts = {paths.UNITS / each.unit: each.text for each in deployment.replicas if each.unit not in but}
    _install(host, {**_guards(deployment), **texts})


def start_at_boot(host: Host, only: list[str]) -> None:
    if unwanted := [name for name in installed(host) if name not in only and host.starts_at_boot(name)]:
        host.systemd.systemctl("disable", "--no-reload", *unwanted)
    if absent := [name for name in only if not host.starts_at_boot(name)]:
        host.systemd.systemctl("enable", "--no-reload", *absent)


def remove(host: Host, names: list[str]) -> None:
    stop(host, names)
    for name in names:
        for path in (boot_link(name), paths.UNITS / name, _guard_file(name)):
            host.disk.remove(path)
        host.disk.remove_if_empty(_guard_file(name).parent)  # someone's own drop-in may lie beside the guard
    if names:
        host.systemd.systemctl("daemon-reload")


def _guards(deployment: Deployment) -> dict[Path, str]:
    if not deployment.build:
        return {}
    engine = deployment.release.engine
    arguments = argument_lines([engine["path"], deployment.build, str(engine["version"])])
    program = f"{LAUNCHER} {paths.GUARD}"
    text = GUARD.format(program=program, arguments=arguments)
    for folder in (each for each in deployment.release.weights if is_folder(each.repo)):
        text += WEIGHTS.format(program=program, arguments=argument_lines(["weights", folder.path, folder.commit]))
    return {
        _guard_file(each.unit): text + _awake(deployment, each) + _turn(program, deployment, each)
        for each in deployment.replicas
    }


def _awake(deployment: Deployment, replica: Replica) -> str:
    return AWAKE.format(launcher=LAUNCHER, mark=paths.ASLEEP / replica.unit) if deployment.release.can_sleep else ""


def _turn(program: str, deployment: Deployment, replica: Replica) -> str:
    if not takes_turns(deployment):
        return ""
    arguments = argument_lines(
        ["turn", replica.unit, deployment.release.address, *map(str, (replica.port, *replica.gpus))]
    )
    return TURN.format(program=program, arguments=arguments)


def _guard_file(name: str) -> Path:
    return paths.GUARD_DROP_INS / f"{name}.d" / GUARD_FILE


def _install(host: Host, files: Mapping[Path, str]) -> None:
    # A list, so that every file is written before any() decides.
    written = [host.disk.write(path, text) for path, text in files.items()]
    if any(written):
        host.systemd.systemctl("daemon-reload")
