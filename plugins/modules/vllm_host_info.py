#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_host_info
short_description: Read what a host is and what it serves
description:
  - Reads the host's record of releases and compares it with what is running. It needs nothing installed.
  - Fails on a host that does not run systemd.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  packages:
    description: Distribution packages to look for.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Read the host's record
  modelops.vllm.vllm_host_info:
  register: host
"""

RETURN = r"""
record:
  description: The record, with C(current), C(history) and C(last_rollback). One that is shown to be wrong is corrected.
  type: dict
  returned: success
serving:
  description: The current release's name, layout and id, or V(nothing).
  type: str
  returned: success
urls:
  description: The private address of each replica.
  type: list
  elements: str
  returned: success
drift:
  description: Each way in which the host differs from its record.
  type: list
  elements: str
  returned: success
dispute:
  description: Empty, unless clients are sent to something that is not shown to have passed. It then names that.
  type: str
  returned: success
  version_added: 0.5.0
gateway:
  description: C(has_key) and C(has_tls), by the gateway's settings on the host.
  type: dict
  returned: success
  version_added: 0.5.0
locked_by:
  description: Who holds the host's lock, or null.
  type: str
  returned: success
switching:
  description: Whether a switch is under way.
  type: bool
  returned: success
gpus:
  description: The cards, as M(modelops.vllm.gpu_facts) gives them.
  type: list
  elements: dict
  returned: success
driver:
  description: As M(modelops.vllm.gpu_facts) gives it.
  type: str
  returned: success
topology:
  description: As M(modelops.vllm.gpu_facts) gives it.
  type: dict
  returned: success
host:
  description: As M(modelops.vllm.gpu_facts) gives it.
  type: dict
  returned: success
system:
  description: C(id), C(version) and C(family) (V(debian), V(rhel) or V(other)) of the distribution.
  type: dict
  returned: success
machine:
  description: The processor's architecture, such as V(x86_64).
  type: str
  returned: success
interfaces:
  description: The addresses of each network interface.
  type: dict
  returned: success
  version_added: 0.2.0
missing_packages:
  description: Those of O(packages) that are not installed.
  type: list
  elements: str
  returned: success
python:
  description: The interpreter that ran this module.
  type: str
  returned: success
"""

import sys
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import Refusal
from ..module_utils._host import distribution, hardware, network, systemd
from ..module_utils._module import execute
from ..module_utils._release import status


def survey(module: AnsibleModule) -> dict[str, Any]:
    if not systemd.is_running():
        raise Refusal(
            "This host does not run systemd, which the collection's services need.",
            "Use a machine, a VM or a system container that boots with it.",
        )
    return {
        **status.report(),
        **hardware.facts(),
        "system": distribution.identify(),
        "interfaces": network.interfaces(),
        "missing_packages": distribution.missing_packages(module.params["packages"]),
        "python": sys.executable,
    }


def main() -> None:
    options = {"packages": {"type": "list", "elements": "str", "default": []}}
    execute(AnsibleModule(argument_spec=options, supports_check_mode=True), survey)


if __name__ == "__main__":
    main()
