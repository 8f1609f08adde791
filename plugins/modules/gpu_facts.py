#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_facts
short_description: List a host's NVIDIA cards, how they are wired and who holds them
description:
  - Asks C(nvidia-smi). A host without it has no cards, and a driver that does not answer fails the task.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_host_check
  - module: modelops.vllm.vllm_fit
extends_documentation_fragment:
  - modelops.vllm._common
"""

EXAMPLES = r"""
- name: Look at the cards
  modelops.vllm.gpu_facts:
  register: hardware

- name: Name them
  ansible.builtin.debug:
    msg: "{{ hardware.gpus | map(attribute='card') | unique }}"
  # => ["rtx-pro-6000"]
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
        - Where the driver reports them, also C(bus_id), C(memory_reserved_mib), C(mig), C(fabric), C(numa), and in
          C(links) the card's row of C(nvidia-smi topo -m).
        - C(faults) says why a card must get no release, such as that it awaits a reset. It is empty for a sound card.
      type: list
      elements: dict
gpus:
  description: The same list.
  type: list
  elements: dict
  returned: success
driver:
  description: The driver's version, or null.
  type: str
  returned: success
topology:
  description: The GPUs' indexes, grouped by C(nvlink), by PCIe C(switch) and by C(numa) node. Null if not reported.
  type: dict
  returned: success
host:
  description:
    - C(iommu) (V(translating), V(passthrough), V(off) or null), C(shm_free_mib), and in C(compilers) the path of
      C(gcc), C(g++) and C(nvcc).
    - C(lost_gpus) has the C(index), C(bus_id) and C(fault) of each card that the driver can no longer describe, as
      when it has fallen off the bus. Such a card is not in RV(gpus).
  type: dict
  returned: success
"""

from typing import Any

from ..module_utils._host import hardware
from ..module_utils._module import Module, execute


def survey(_module: Module) -> dict[str, Any]:
    facts = hardware.facts()
    return {**facts, "ansible_facts": {"gpus": facts["gpus"]}}


def main() -> None:
    execute(Module(argument_spec={}, supports_check_mode=True), survey)


if __name__ == "__main__":
    main()
