#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_agent
short_description: Install the program that switches, reverts and watches releases on a host
description:
  - Writes the agent, C(vllm-switch.service), C(vllm-revert.timer) and C(vllm-watchdog.timer), and a first list of
    servers for the gateway. The agent is a program that systemd starts when needed, not a daemon.
  - Also writes the check that keeps a changed engine from starting, and holds the gateway to the record.
  - Fails, and changes nothing, if the host has a unit of its own under one of the collection's names.
  - Used by the C(vllm_service) role.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  python:
    description: The interpreter of the tools environment. Without it, only the agent's program is replaced.
    type: path
  hang_timeout:
    description: Seconds without work or an answer after which the watchdog restarts an engine.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Install the agent
  modelops.vllm.vllm_agent:
    python: /opt/modelops-vllm/tools/bin/python
"""

RETURN = r"""
#
"""

import os
from typing import Any

from ..module_utils._agent import agent, agent_units
from ..module_utils._base import bundle
from ..module_utils._engine import guard
from ..module_utils._gates.gate_options import require_positive
from ..module_utils._host import lease, paths
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore


def install(module: Module) -> dict[str, Any]:
    require_positive(module.params)
    store, token = ServiceStore(Host()), os.environ.get(lease.TOKEN_VARIABLE)
    program = bundle.precompiled(bundle.pack(agent), store.host.disk.read_bytes(paths.AGENT))
    if not module.params["python"]:
        return {"changed": module.check_mode or agent_units.replace_program(store, program, token)}
    changed, diffs = agent_units.ensure(
        store, program, bundle.pack(guard), **module.params, token=token, dry_run=module.check_mode
    )
    return {"changed": changed, "diff": diffs}


def main() -> None:
    options = {"python": {"type": "path"}, "hang_timeout": {"type": "int", "default": 300}}
    execute(Module(argument_spec=options, supports_check_mode=True), install)


if __name__ == "__main__":
    main()
