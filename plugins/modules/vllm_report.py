#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_report
short_description: Print a fleet's gate table
description:
  - Runs on the controller, and prints one row a host and one column a gate, then every check that did not pass.
  - Used by the C(vllm_pivot) role.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  hosts:
    description: For each host, its C(outcome), what it is C(serving), its C(gates) with their checks, and any C(notes).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Print one host's table
  modelops.vllm.vllm_report:
    hosts:
      gpu1:
        outcome: verified
        serving: minimax-m2.5
        gates:
          smoke:
            - {name: fact, status: pass, detail: It named Paris., remedy: ""}
"""

RETURN = r"""
table:
  description: The text that was printed.
  type: str
  returned: success
"""
