#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_ownership
short_description: See that a host has nothing of its own under the collection's names
description:
  - Fails if the roles would have to change a unit or a folder that they did not create, or if an account that exists
    cannot be used as it is. It changes nothing, and needs nothing installed.
  - Used by the C(vllm_host) and C(vllm_gateway) roles.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  service:
    description: Looks at what the role C(vllm_host) creates.
    type: dict
    suboptions:
      user:
        description: The account that serves.
        type: str
        required: true
      tools:
        description: The folder of the tools environment.
        type: path
        required: true
  gateway:
    description: Looks at what the role C(vllm_gateway) creates.
    type: dict
    suboptions:
      has_package:
        description: Whether the distribution's HAProxy is installed.
        type: bool
        required: true
      tls_files:
        description: The certificate and its key, which the host must have.
        type: list
        elements: path
        default: []
  units:
    description: Looks at the units of the agent and the gateway.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: See whether the account that serves is still to be created
  modelops.vllm.vllm_ownership:
    service:
      user: vllm
      tools: /opt/modelops-vllm/tools
"""

RETURN = r"""
has_account:
  description: Whether the service's or the gateway's account exists.
  type: bool
  returned: success
has_group:
  description: Whether a group of that account's name exists.
  type: bool
  returned: success
needs_haproxy:
  description: Whether the package is to be installed.
  type: bool
  returned: with O(gateway)
haproxy_starts_at_boot:
  description: Whether the host has a C(haproxy.service) that is enabled.
  type: bool
  returned: with O(gateway)
"""

from pathlib import Path
from typing import Any

from ..module_utils._agent import agent_units
from ..module_utils._host import accounts, certificate, ownership, systemd
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host


def look(module: Module) -> dict[str, Any]:
    if module.params["units"]:
        agent_units.require_names(Host())
    if service := module.params["service"]:
        accounts.require_for_service(service["user"])
        ownership.require_tools(Path(service["tools"]))
        return _account(service["user"])
    gateway = module.params["gateway"]
    accounts.require_for_gateway()
    certificate.require(map(Path, gateway["tls_files"]))
    needs_haproxy = not (gateway["has_package"] or ownership.HAPROXY.exists())
    if needs_haproxy:
        ownership.require_room_for_haproxy()
    at_boot = systemd.boot_link("haproxy.service").is_symlink()
    return {**_account(accounts.GATEWAY), "needs_haproxy": needs_haproxy, "haproxy_starts_at_boot": at_boot}


def _account(name: str) -> dict[str, bool]:
    return {"has_account": bool(accounts.find(name)), "has_group": bool(accounts.group_of(name))}


def main() -> None:
    service = {"user": {"type": "str", "required": True}, "tools": {"type": "path", "required": True}}
    gateway = {
        "has_package": {"type": "bool", "required": True},
        "tls_files": {"type": "list", "elements": "path", "default": []},
    }
    options = {
        "service": {"type": "dict", "options": service},
        "gateway": {"type": "dict", "options": gateway},
        "units": {"type": "bool", "default": False},
    }
    parts = [("service", "gateway")]
    module = Module(argument_spec=options, required_one_of=parts, mutually_exclusive=parts, supports_check_mode=True)
    execute(module, look)


if __name__ == "__main__":
    main()
