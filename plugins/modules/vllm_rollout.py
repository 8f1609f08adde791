#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_rollout
short_description: Take one step of the rollout
description:
  - This is private to the C(vllm_pivot) role, and may change in any release.
  - It runs on the controller, reads the roles' variables itself, and calls the host where a step needs that.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  step:
    description: The step's name.
    type: str
    required: true
  command:
    description: For the first step, what the run is to do, such as V(pivot) or V(status).
    type: str
  service:
    description: The host's service that this step and the following ones are about. Without it, that of the last step.
    type: str
  given:
    description: Values that take the place of the role's variables, or add to them.
    type: dict
    default: {}
  turn:
    description: Which of the rollout's plays asks whether the host switches.
    type: str
    choices: [batch, take back, workers]
    default: batch
  results:
    description: What tasks of the staging have registered.
    type: dict
    default: {}
  gates:
    description: What the gates of a running release have registered, in their order.
    type: list
    elements: dict
    default: []
  trial:
    description: One layout of a sweep.
    type: dict
  failure:
    description: In a rescue, the name of the failed C(task) and its C(result).
    type: dict
"""

EXAMPLES = r"""
- name: Look at the host
  modelops.vllm.vllm_rollout:
    step: observe
    command: status
  register: __vllm_pivot
"""

RETURN = r"""
hosts:
  description: All that is known of each host that the step concerns.
  type: dict
  returned: always
due:
  description: For each of those hosts, the services that have a step ahead of them.
  type: dict
  returned: success
refused:
  description: Whether the run has been refused on one of those hosts.
  type: bool
  returned: success
"""
