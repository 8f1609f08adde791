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
  - Used by the C(vllm_service) role.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  python:
    description: The interpreter of the tools environment.
    type: path
    required: true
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

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _bundle
from ..module_utils._engine import guard
from ..module_utils._gate_options import require_positive
from ..module_utils._module import execute
from ..module_utils._release import agent, agent_units


def install(module: AnsibleModule) -> dict[str, Any]:
    require_positive(module.params)
    programs = _bundle.pack(agent), _bundle.pack(guard)
    changed, diffs = agent_units.ensure(*programs, **module.params, dry_run=module.check_mode)
    return {"changed": changed, "diff": diffs}


def main() -> None:
    options = {"python": {"type": "path", "required": True}, "hang_timeout": {"type": "int", "default": 300}}
    execute(AnsibleModule(argument_spec=options, supports_check_mode=True), install)


if __name__ == "__main__":
    main()
