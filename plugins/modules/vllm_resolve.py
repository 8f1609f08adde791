#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_resolve
short_description: Pin the nightly and Hub revisions for a whole fleet
description:
  - Asks vLLM's wheel index and the Hub once for each name that can move, so that every host gets the same commits.
  - Used by the C(vllm_pivot) role.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
options:
  requests:
    description: For each host, what M(modelops.vllm.vllm_request) returned.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Work out a request
  modelops.vllm.vllm_request:
    wishes: {model: minimax-m2.5, engine: 0.35.0, cache_dir: /srv/hub}
    hardware: 8x-b300
  register: wanted

- name: Pin it
  modelops.vllm.vllm_resolve:
    requests:
      gpu1: "{{ wanted.request }}"
"""

RETURN = r"""
requests:
  description: The same requests, with commits, the folders of their snapshots, and whose packages each host gets.
  type: dict
  returned: success
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import HUB_OPTIONS, execute
from ..module_utils._release import pins


def resolve(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    return {"requests": pins.pin(params["requests"], endpoint=params["endpoint"], token=params["token"])}


def main() -> None:
    options = {"requests": {"type": "dict", "required": True}, **HUB_OPTIONS}
    execute(AnsibleModule(argument_spec=options, supports_check_mode=True), resolve)


if __name__ == "__main__":
    main()
