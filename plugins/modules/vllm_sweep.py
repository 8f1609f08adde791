#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_sweep
short_description: Plan a sweep and write its results
description:
  - Runs on the controller.
  - Used by the C(vllm_sweep) role.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
attributes:
  check_mode:
    support: partial
    details: The step V(report) always writes.
options:
  step:
    description: The step.
    type: str
    required: true
    choices:
      check: Read the search space.
      expand: Give each layout's options on one host.
      assign: Share the layouts that fit among the hosts, and leave out the points that they have.
      trials: Give each of a host's layouts the arguments of its points.
      report: Write the results.
  space:
    description: A file, an example's name or a mapping.
    type: raw
    required: true
  model:
    description: The model, in place of the search space's.
    type: str
    default: ""
  target:
    description: The tokens a second that a user must get.
    type: raw
  engine:
    description: For V(expand) and V(trials), the host's engine.
    type: dict
  checked:
    description: For V(trials), the results of the model check and of the weights check for each layout.
    type: list
    elements: raw
    default: []
    version_added: 0.5.0
  bench:
    description: For V(trials), the arguments of the bench that all points share.
    type: dict
    default: {}
    version_added: 0.5.0
  hosts:
    description: For V(assign) and V(report), what is known of each host.
    type: dict
  dest:
    description: For V(report), the folder in which the run gets one of its own.
    type: path
"""

EXAMPLES = r"""
- name: Check a search space
  modelops.vllm.vllm_sweep:
    step: check
    space: minimax-m3-b300
"""

RETURN = r"""
model:
  description: The model to sweep.
  type: str
  returned: for V(check)
prompts:
  description: The path of the search space's own prompts, or an empty string.
  type: str
  returned: for V(check)
speculates:
  description: Whether any layout is measured with speculation.
  type: bool
  returned: for V(check)
rounds:
  description: The requests for each user.
  type: int
  returned: for V(check)
range_ratio:
  description: The shortest length, as a share of the stated one.
  type: float
  returned: for V(check)
common:
  description: The serve options that all layouts share.
  type: dict
  returned: for V(expand)
kind:
  description: The same on hosts that can share the layouts.
  type: str
  returned: for V(expand)
journal:
  description: The file on the host that keeps its points.
  type: str
  returned: for V(expand)
trials:
  description: Each start of a server, with its options and points.
  type: list
  elements: dict
  returned: for V(expand)
hosts:
  description: For each host, the trials C(todo) and those C(left_out).
  type: dict
  returned: for V(assign)
run:
  description: The content of C(results.json).
  type: dict
  returned: for V(report)
folder:
  description: Where the files are.
  type: str
  returned: for V(report)
"""
