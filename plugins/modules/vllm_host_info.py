#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_host_info
short_description: Read what a host is and what it serves
description:
  - Reads the host's record of releases and compares it with what is running. It needs nothing installed.
  - Asks each replica for one token.
  - Fails on a host that does not run systemd.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  stall_timeout:
    description: After so many seconds without progress, a replica that has not opened its port counts as hung.
    type: float
    default: 600
    version_added: 0.5.0
  key_sha256:
    description: The hash of the key that the gateway should have.
    type: str
    default: ""
    version_added: 0.5.0
  teams_sha256:
    description: The hash of the file of the teams' keys that the gateway should have.
    type: str
    default: ""
  certificate:
    description: The files from which the gateway's certificate and its key are copied.
    type: list
    elements: str
    default: []
    version_added: 0.5.0
  tools:
    description: The folder of the tools environment.
    type: str
    default: ""
    version_added: 0.5.0
"""

EXAMPLES = r"""
- name: Read the host's record
  modelops.vllm.vllm_host_info:
  register: host
"""

RETURN = r"""
services:
  description: What each service does, by its name. A host has the service V(default).
  type: dict
  returned: success
  version_added: 0.5.0
  contains:
    record:
      description: Its C(current) release, its C(history) and its C(last_rollback). A wrong one is corrected.
      type: dict
    serving:
      description: The current release's name, layout and id, or V(nothing).
      type: str
    urls:
      description: The private address of each replica.
      type: list
      elements: str
    units:
      description: For each unit, V(answers), V(is busy), V(is still loading), V(hangs) or V(is not running).
      type: dict
    routes:
      description: Where the gateway sends its clients.
      type: list
      elements: str
    drift:
      description: Each way in which the host differs from the record.
      type: list
      elements: str
    overrides:
      description: A sentence for each drop-in that someone has added to its units.
      type: list
      elements: str
    dispute:
      description: Empty, unless clients are sent to something that is not shown to have passed. It then names that.
      type: str
    asleep:
      description: The earlier release that is on standby, or nothing.
      type: str
    is_exposed:
      description: Whether the engine listens beyond loopback, where its profile does not ask for that.
      type: bool
    has_old_units:
      description: Whether this version of the collection would write other units for the release.
      type: bool
    gone:
      description: Why an earlier release cannot be rolled back to, by its id.
      type: dict
digests:
  description: One each for the gateway's settings, its certificate, the agent and the tools.
  type: dict
  returned: success
  version_added: 0.5.0
needs_migration:
  description: Whether the record on disk has an earlier format.
  type: bool
  returned: success
  version_added: 0.5.0
gateway:
  description: C(has_key), C(has_tls) and C(is_key_same), by the gateway's settings on the host.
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
  description: C(id), C(version) and C(family) (V(debian), V(rhel) or V(other)) of the distribution, and its packages.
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
  description: Those of the packages that the roles need which are not installed.
  type: list
  elements: str
  returned: success
python:
  description: The interpreter that ran this module.
  type: str
  returned: success
"""

import platform
import sys
from dataclasses import replace
from typing import Any

from ..module_utils._agent import observe
from ..module_utils._base import values
from ..module_utils._base.errors import Refusal
from ..module_utils._host import distribution, hardware, network, systemd
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore


def survey(module: Module) -> dict[str, Any]:
    if not systemd.is_running():
        raise Refusal(
            "This host does not run systemd, which the collection's services need.",
            "Use a machine, a VM or a system container that boots with it.",
        )
    host, system = Host(), distribution.identify()
    cards = host.clock.beside(hardware.facts)
    found = replace(
        observe.look(ServiceStore(host), observe.Question(**module.params)),
        system=system,
        machine=platform.machine(),
        interfaces=network.interfaces(),
        missing_packages=distribution.missing_packages(system),
        python=sys.executable,
    )
    module.no_log_values.update(secret for each in found.services.values() for secret in each.record.secrets)
    return {**values.to_json(found), **cards.result()}


def main() -> None:
    options = {
        "stall_timeout": {"type": "float", "default": 600},
        "key_sha256": {"type": "str", "default": "", "no_log": True},
        "teams_sha256": {"type": "str", "default": "", "no_log": True},
        "certificate": {"type": "list", "elements": "str", "default": []},
        "tools": {"type": "str", "default": ""},
    }
    execute(Module(argument_spec=options, supports_check_mode=True), survey)


if __name__ == "__main__":
    main()
