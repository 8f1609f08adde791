#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_facts
short_description: List a host's NVIDIA cards and who holds them
description:
  - Asks C(nvidia-smi). A host without it has no cards, and a driver that does not answer fails the task.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
"""

EXAMPLES = r"""
- name: Look at the cards
  modelops.vllm.gpu_facts:
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  type: dict
  returned: success
  contains:
    gpus:
      description:
        - One entry a card, with C(index), C(uuid), C(name), C(card) (its name in profiles), C(memory_mib),
          C(memory_used_mib), C(compute_capability), C(driver) and C(holders). Memory that is not reported is null.
        - A holder has C(pid), C(name), C(unit) and C(memory_mib).
      type: list
      elements: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._host import gpus
from ..module_utils._module import execute


def survey(_module: AnsibleModule) -> dict[str, Any]:
    return {"ansible_facts": {"gpus": gpus.survey()}}


def main() -> None:
    execute(AnsibleModule(argument_spec={}, supports_check_mode=True), survey)


if __name__ == "__main__":
    main()
