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
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
options:
  requests:
    description: For each host, the release that it is asked to serve, according to its profile and its variables.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Find the commit of a model's branch
  modelops.vllm.vllm_resolve:
    requests:
      gpu1:
        engine: {source: 0.35.0, variant: ""}
        snapshots: [{repo: MiniMaxAI/MiniMax-M2.5, revision: main}]
        cache_dir: /srv/hub
"""

RETURN = r"""
requests:
  description: The same requests, with commits, the folders of their snapshots, and whose packages each host gets.
  type: dict
  returned: success
"""

from typing import Any

from ..module_utils._engine import commits
from ..module_utils._module import HUB_OPTIONS, Module, execute


def resolve(module: Module) -> dict[str, Any]:
    params = module.params
    return {"requests": commits.pin(params["requests"], endpoint=params["endpoint"], token=params["token"])}


def main() -> None:
    options = {"requests": {"type": "dict", "required": True}, **HUB_OPTIONS}
    execute(Module(argument_spec=options, supports_check_mode=True), resolve)


if __name__ == "__main__":
    main()
