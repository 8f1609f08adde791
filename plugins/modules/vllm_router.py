#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_router
short_description: Bring a router into line with the fleet
description:
  - Private to the C(vllm_gateway) role. Its action plugin works out O(wanted) and O(hashes) from the inventory.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  state:
    description: V(refreshed) leaves a host alone that is no router yet, and V(seen) only looks.
    type: str
    choices: [present, refreshed, absent, seen]
    default: present
  answers:
    description: By host, what M(modelops.vllm.vllm_gateway_info) returned.
    type: dict
    default: {}
  wanted:
    description: The router's files, its units and its hosts.
    type: dict
    default: {}
  hashes:
    description: The files with the hashes of the keys.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: See whether the host is a router
  modelops.vllm.vllm_router:
    state: seen
"""

RETURN = r"""
hosts:
  description: For each host that the router knows, V(ready), V(not ready), or why it is out of reach.
  type: dict
  returned: when it was brought into line
"""

from typing import Any

from ..module_utils._base import values
from ..module_utils._module import Module, execute
from ..module_utils._router import setup
from ..module_utils._router.backends import Member
from ..module_utils._service.host import Host


def route(module: Module) -> dict[str, Any]:
    params = module.params
    if params["state"] == "seen":
        return dict(setup.look())
    if params["state"] == "absent":
        return setup.remove(Host(), dry_run=module.check_mode)
    members = {name: values.from_json(Member, each) for name, each in params["wanted"]["members"].items()}
    wanted = setup.Wanted(**{**params["wanted"], "members": members, "hashes": params["hashes"]})
    return setup.ensure(Host(), wanted, dry_run=module.check_mode)


def main() -> None:
    options = {
        "state": {"type": "str", "choices": ["present", "refreshed", "absent", "seen"], "default": "present"},
        "answers": {"type": "dict", "default": {}},
        "wanted": {"type": "dict", "default": {}},
        "hashes": {"type": "dict", "default": {}, "no_log": True},
    }
    execute(Module(argument_spec=options, supports_check_mode=True), route)


if __name__ == "__main__":
    main()
