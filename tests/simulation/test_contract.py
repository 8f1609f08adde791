"""The contract, on a simulated host."""

import re

import pytest

from simulation import modules
from simulation.contract import *  # noqa: F403
from simulation.world import World


@pytest.fixture
def host():
    with World() as world:
        machine = world[0]

        def shell(_option, script):
            for line in re.findall(r"echo (\S+);", script):
                machine.systemd.log(line)
            world.kernel.sleep(600)

        machine.programs = {
            "/bin/true": lambda: 0,
            "/bin/false": lambda: 1,
            "/bin/sleep": lambda seconds: world.kernel.sleep(float(seconds)),
            "/bin/sh": shell,
        }
        modules.vllm_gateway(machine, {"awaits_port": True}, None, None)
        yield machine.host


@pytest.fixture
def address():
    return "127.0.0.1"
