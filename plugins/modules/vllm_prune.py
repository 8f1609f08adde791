#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_prune
short_description: Remove the engines and snapshots of old releases
description:
  - Keeps what the current release, the latest earlier ones, the last different model and a staged release use.
  - Keeps files that the collection did not fetch, and what another host needs or claims on shared storage.
  - Used by the C(prune) playbook, which first locks the host against pivots.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  host_dir:
    description: The folder that holds C(engines/) and C(home/).
    type: path
    required: true
  cache_dir:
    description: The folder of the weights, in the Hub's cache layout.
    type: path
    required: true
  keep:
    description: How many earlier releases to keep. At least 1.
    type: int
    default: 1
  peers:
    description:
      - For each other host of the inventory, the registered result of M(modelops.vllm.vllm_usage_info).
      - If one of them failed or has a doubt, only what is surely on this host's own disk is removed.
    type: dict
    default: {}
    version_added: 0.5.0
"""

EXAMPLES = r"""
- name: Keep two releases to roll back to
  modelops.vllm.vllm_prune:
    host_dir: /opt/modelops-vllm
    cache_dir: /srv/hub
    keep: 2
"""

RETURN = r"""
removed:
  description: Each has C(kind), C(path) and C(bytes).
  type: list
  elements: dict
  returned: success
spared:
  description: What no release of this host needs and was kept all the same, each with C(path) and C(reason).
  type: list
  elements: dict
  returned: success
bytes:
  description: The size of all that was removed.
  type: int
  returned: success
lines:
  description: Both lists, for people.
  type: list
  elements: str
  returned: success
"""

from pathlib import Path
from typing import Any

from ..module_utils._agent.prune import prune
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore


def free(module: Module) -> dict[str, Any]:
    params = module.params
    host_dir, cache_dir = Path(params["host_dir"]), Path(params["cache_dir"])
    return prune(ServiceStore(Host()), host_dir, cache_dir, params["keep"], params["peers"], dry_run=module.check_mode)


def main() -> None:
    options = {
        "host_dir": {"type": "path", "required": True},
        "cache_dir": {"type": "path", "required": True},
        "keep": {"type": "int", "default": 1},
        "peers": {"type": "dict", "default": {}},
    }
    execute(Module(argument_spec=options, supports_check_mode=True), free)


if __name__ == "__main__":
    main()
