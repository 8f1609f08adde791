#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_usage_info
short_description: Read which engines and weights a host needs, and whether it serves
description:
  - Changes nothing, and needs nothing installed.
  - The collection's playbooks also run it on hosts outside their limit.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  keep:
    description: How many earlier releases the host keeps, as in M(modelops.vllm.vllm_prune).
    type: int
    default: 1
"""

EXAMPLES = r"""
- name: Ask what the host needs
  modelops.vllm.vllm_usage_info:
  register: usage
"""

RETURN = r"""
folders:
  description: Each folder that it needs, described so that a host which mounts it elsewhere can recognise it.
  type: list
  elements: dict
  returned: success
claimant:
  description: The name on its claims.
  type: str
  returned: success
doubt:
  description: Why it may need more than RV(folders), or an empty string.
  type: str
  returned: success
observed:
  description: Its system, its cards and its current release, for a host that is to join it.
  type: dict
  returned: success
serves:
  description: The services to whose release its gateway leads, with no other run at work on it.
  type: list
  elements: str
  returned: success
"""

import os
import platform
from dataclasses import replace
from typing import Any

from ..module_utils._agent import observe, usage
from ..module_utils._base import values
from ..module_utils._host import distribution, hardware, lease
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore


def answer(module: Module) -> dict[str, Any]:
    store = ServiceStore(Host())
    found = replace(
        observe.glance(store), system=distribution.identify(), machine=platform.machine(), gpus=hardware.facts()["gpus"]
    )
    module.no_log_values.update(secret for each in found.services.values() for secret in each.record.secrets)
    report = usage.report(store, module.params["keep"], os.environ.get(lease.TOKEN_VARIABLE))
    return {**report, "observed": values.to_json(found)}


def main() -> None:
    options = {"keep": {"type": "int", "default": 1}}
    execute(Module(argument_spec=options, supports_check_mode=True), answer)


if __name__ == "__main__":
    main()
