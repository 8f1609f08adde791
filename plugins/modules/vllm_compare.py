#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_compare
short_description: Set two stored sweeps side by side
description:
  - Runs on the controller. The runs may be of different models or hardware.
  - For each length and concurrency, it compares equal layouts, or else each run's fastest.
  - What only one run has is listed too.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_sweep
extends_documentation_fragment:
  - modelops.vllm._common
options:
  first:
    description: A sweep's folder, or its C(results.json).
    type: path
    required: true
  second:
    description: The other.
    type: path
    required: true
  dest:
    description: A folder for a page that draws both runs in one chart.
    type: path
    version_added: 0.5.0
"""

EXAMPLES = r"""
- name: Compare two models
  modelops.vllm.vllm_compare:
    first: sweep-results/minimax-m2.5-2026-12-01T101500Z
    second: sweep-results/kimi-k2.5-2026-12-02T093000Z
"""

RETURN = r"""
table:
  description: What was printed, as Markdown.
  type: str
  returned: success
page:
  description: The path of the page.
  type: str
  returned: with O(dest), outside check mode
  version_added: 0.5.0
"""
