#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_resolve
short_description: Pin the nightly, images' tags and Hub revisions for a whole fleet
description:
  - Looks each name that can move up once, so that every host gets the same commits and digests.
  - Used by the C(vllm_pivot) role.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
  - modelops.vllm._common.registry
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
from ..module_utils._module import HUB_OPTIONS, REGISTRY_OPTIONS, Module, execute


def resolve(module: Module) -> dict[str, Any]:
    return {"requests": commits.pin(**module.params)}


def main() -> None:
    options = {"requests": {"type": "dict", "required": True}, **HUB_OPTIONS, **REGISTRY_OPTIONS}
    execute(Module(argument_spec=options, supports_check_mode=True), resolve)


if __name__ == "__main__":
    main()
