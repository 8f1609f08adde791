"""The host that version 0.4.0 left in tests/fixtures. It serves green in two replicas, and has served blue."""

from ansible_collections.modelops.vllm.plugins.module_utils._host import paths

from .modules import CHECKOUT
from .world import World

FOLDER = CHECKOUT / "tests/fixtures/0.4.0"


def upgraded_world():
    world = World(gpus=8)
    machine = world[0]
    machine.disk.write(paths.RECORD, (FOLDER / "record.json").read_bytes())
    for path in sorted((FOLDER / "gateway").iterdir()):
        machine.disk.write(paths.GATEWAY_SERVERS.with_name(path.name), path.read_bytes())
    for path in sorted((FOLDER / "units").iterdir()):
        machine.disk.write(paths.UNITS / path.name, path.read_bytes())
        machine.systemd.systemctl("enable", path.name)
    machine.power_cycle()
    world.kernel.until(lambda: len(machine.engines) == 2)
    machine.promise.passed |= {engine.identity for engine in machine.engines}
    world.settle()
    world.set("h1", address="127.77.0.41")
    return world
