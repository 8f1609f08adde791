#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_uninstall
short_description: Delete the files and accounts that the collection created
description:
  - This is private to the C(uninstall) playbook, which first removes the units. It may change in any release.
  - What another host or a hand-written server uses, and an engine that someone has edited, stay.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  host_dir:
    description: The folder with the tools and the engines.
    type: path
    required: true
  cache_dir:
    description: The Hub cache.
    type: path
    required: true
  user:
    description: The service's account.
    type: str
    required: true
  tls_files:
    description: The gateway's certificate and key. They are deleted only if the collection made them.
    type: list
    elements: path
    default: []
  weights:
    description: Also delete the weights that the collection fetched.
    type: bool
    default: false
  peers:
    description: For each host of the fleet, what M(modelops.vllm.vllm_usage_info) returned there.
    type: dict
    default: {}
  leaving:
    description: Those of O(peers) that are being uninstalled.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: List what would go
  modelops.vllm.vllm_uninstall:
    host_dir: /opt/modelops-vllm
    cache_dir: /opt/modelops-vllm/hub
    user: vllm
  check_mode: true
"""

RETURN = r"""
lines:
  description: A sentence for each thing that was deleted or kept.
  type: list
  elements: str
  returned: success
"""

from pathlib import Path
from typing import Any

from ..module_utils._agent.uninstall import Asked, uninstall
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore


def delete(module: Module) -> dict[str, Any]:
    params = module.params
    places = {name: Path(params[name]) for name in ("host_dir", "cache_dir")}
    asked = Asked(**{**params, **places, "tls_files": list(map(Path, params["tls_files"]))})
    return uninstall(ServiceStore(Host()), asked, dry_run=module.check_mode)


def main() -> None:
    options = {
        "host_dir": {"type": "path", "required": True},
        "cache_dir": {"type": "path", "required": True},
        "user": {"type": "str", "required": True},
        "tls_files": {"type": "list", "elements": "path", "default": []},
        "weights": {"type": "bool", "default": False},
        "peers": {"type": "dict", "default": {}},
        "leaving": {"type": "list", "elements": "str", "default": []},
    }
    execute(Module(argument_spec=options, supports_check_mode=True), delete)


if __name__ == "__main__":
    main()
