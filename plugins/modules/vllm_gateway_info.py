#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_gateway_info
short_description: Read what a router has to know of a host
description:
  - Private to the C(vllm_gateway) role. It needs nothing installed.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
"""

EXAMPLES = r"""
- name: Read where the gateway listens, and the names that it serves
  modelops.vllm.vllm_gateway_info:
"""

RETURN = r"""
member:
  description: The gateway's C(bind), C(port) and C(certificate), and in C(names) the service of each name.
  type: dict
  returned: success
"""

from ..module_utils._module import Module, execute
from ..module_utils._router import member
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore


def main() -> None:
    module = Module(argument_spec={}, supports_check_mode=True)
    execute(module, lambda _module: {"member": member.describe(ServiceStore(Host()))})


if __name__ == "__main__":
    main()
