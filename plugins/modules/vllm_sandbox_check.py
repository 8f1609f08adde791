#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_sandbox_check
short_description: Refuse a host on which the smoke test could not run the model's code
description:
  - Starts the sandbox of M(modelops.vllm.vllm_smoke) with nothing in it, if one of the checks needs it.
  - Private to the C(vllm_pivot) and C(vllm_sweep) roles.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  smoke:
    description: A release's smoke settings.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: See that the code check can run here
  modelops.vllm.vllm_sandbox_check:
    smoke: {checks: [fact, code]}
"""

RETURN = r"""
#
"""

from typing import Any

from ..module_utils._gates.smoke import suite
from ..module_utils._gates.smoke.plan import Plan
from ..module_utils._module import Module, execute


def try_sandbox(module: Module) -> dict[str, Any]:
    suite.require_sandbox(Plan.of(module.params["smoke"]))
    return {}


def main() -> None:
    execute(Module({"smoke": {"type": "dict", "required": True}}, supports_check_mode=True), try_sandbox)


if __name__ == "__main__":
    main()
