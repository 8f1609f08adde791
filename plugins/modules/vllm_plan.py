#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_plan
short_description: Print which layouts of a model fit
description:
  - Runs on the controller. Hosts with the same answer share one table.
  - Used by the C(vllm_pivot) role.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  hosts:
    description: For each host, its C(model), its C(hardware), and as C(fit) what M(modelops.vllm.vllm_fit) returned.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Work out what fits
  modelops.vllm.vllm_fit:
    model: MiniMaxAI/MiniMax-M2.5
    hardware: 8x-b300
    compare: true
  register: fit

- name: Show the layouts
  modelops.vllm.vllm_plan:
    hosts:
      gpu1: {model: minimax-m2.5, hardware: 8x-b300, fit: "{{ fit }}"}
"""

RETURN = r"""
table:
  description: What was printed.
  type: str
  returned: success
"""
