#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_host_check
short_description: Judge a host's cards for a layout
description:
  - Runs on the controller, from what M(modelops.vllm.gpu_facts) found.
  - Checks the cards, their health, MIG, their other users and the NVLink fabric. For a replica of several GPUs, it also
    checks how they are wired, the IOMMU and C(/dev/shm).
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_fit
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._prediction
options:
  hardware:
    description: What M(modelops.vllm.gpu_facts) returned.
    type: raw
    required: true
  nodes:
    description: How many such hosts share O(layout). This one's part of it is checked.
    type: int
    default: 1
    version_added: 0.2.0
  layout:
    description: The layout to run.
    type: str
    default: tp1
  gpus:
    description: The only GPUs to use, by index.
    type: list
    elements: int
    default: []
  replaces:
    description: Units whose hold on a card does not count, since they will be stopped.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Look at the cards
  modelops.vllm.gpu_facts:
  register: hardware

- name: Check them for four-way tensor parallelism
  modelops.vllm.vllm_host_check:
    hardware: "{{ hardware }}"
    layout: tp4
"""

RETURN = r"""
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: when the options could be read
"""
