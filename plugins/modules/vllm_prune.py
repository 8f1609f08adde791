#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_prune
short_description: Remove the engines and snapshots of old releases
description:
  - Keeps what the current release, the latest earlier ones and a staged one use.
  - Keeps files that the collection did not fetch, and snapshots that another host claims on shared storage.
  - Used by the C(prune) playbook, which first locks the host against pivots.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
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

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import execute
from ..module_utils._release.prune import prune


def free(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    return prune(Path(params["host_dir"]), Path(params["cache_dir"]), params["keep"], dry_run=module.check_mode)


def main() -> None:
    options = {
        "host_dir": {"type": "path", "required": True},
        "cache_dir": {"type": "path", "required": True},
        "keep": {"type": "int", "default": 1},
    }
    execute(AnsibleModule(argument_spec=options, supports_check_mode=True), free)


if __name__ == "__main__":
    main()
