#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_switch
short_description: Take one step of a switch on a host
description:
  - This is private to the collection's roles, and may change in any release.
  - A start, a commit and a restore run as jobs on the host, which outlive a lost connection.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  step:
    description: What to do.
    type: str
    required: true
    choices: [lock, stage, start, commit, restore, follow, unlock, verified, rescored, remove, retire, drain,
              resume, logs, history]
  service:
    description: The service that it is done to.
    type: str
    default: default
  holder:
    description:
      - The C(id) of this run, and the C(owner) that other runs are told of while it holds the host's lock.
      - Its C(who), C(command) and C(reason) go into the host's history.
    type: dict
    required: true
  settings:
    description: The variables of the role C(vllm_service), without their prefix. The action plugin fills them in.
    type: dict
    default: {}
  release:
    description: What to stage or start, as the host's record holds it.
    type: dict
  rollout:
    description: The change of the fleet that the release is part of.
    type: dict
  replaces:
    description: The id of the release that the host is expected to serve. Empty stands for none.
    type: str
  orders:
    description:
      - For a start, what its gates compare with, and whether it may go on to the commit.
      - Without them it is a trial, which is only to be measured and has the host to itself.
    type: dict
  gates:
    description: For a commit, the checks of each gate. The start and smoke gates must have passed.
    type: dict
    default: {}
  points:
    description: For a commit, what the bench measured.
    type: list
    elements: dict
    default: []
  reference:
    description: For a commit or a release that was scored anew, what the drift check measured.
    type: dict
  reason:
    description: For a restore, why it is needed. For a verify or an unlock, what went wrong, if anything.
    type: str
    default: ""
  outcome:
    description: For an unlock, the run's outcome for the history.
    type: str
  logs_of:
    description: Whose journal to read.
    type: str
    choices: [auto, service, failed]
    default: auto
  lines:
    description: How many lines of the journal, or entries of the history.
    type: int
    default: 50
  question:
    description: For an unlock, the C(tools) and the C(certificate) to take digests of.
    type: dict
    default: {}
  is_last:
    description: For an unlock, no other service of this run follows, so the lock is given back.
    type: bool
    default: true
  fingerprint:
    description: For an unlock, that of the input which this run has applied.
    type: dict
"""

EXAMPLES = r"""
- name: Give up a lock
  modelops.vllm.vllm_switch:
    step: unlock
    holder: {id: "1234", owner: a playbook}
"""

RETURN = r"""
id:
  description: The id of the release that was staged or started, or that the host now serves.
  type: str
  returned: for every step but a lock and a removal
checks:
  description: Those of the start gate, or of the smoke test after a restore.
  type: list
  elements: dict
  returned: for a start and a restore
verdict:
  description: The checks of the C(gates) that a start has run, with the bench's C(points) and the drift C(reference).
  type: dict
  returned: for a start with O(orders)
serving:
  description: The name of the release that the host now serves, as a row of the table shows it.
  type: str
  returned: for a commit, a restore and an unlock
details:
  description: That release's engine, model and cards, and since when it has served.
  type: dict
  returned: for an unlock
digests:
  description: Those of all that a pivot keeps in line on the host.
  type: dict
  returned: for an unlock
drift:
  description: A sentence for each way in which the host differs from its record.
  type: list
  elements: str
  returned: for an unlock
"""

from typing import Any

from ..module_utils._agent import requests
from ..module_utils._base.events import Cursor
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host


def step(module: Module) -> dict[str, Any]:
    answer = requests.answer(Host(), module.params, module.cursor or Cursor(""), dry_run=module.check_mode)
    module.no_log_values.update(answer.pop("secrets", []))  # an earlier version let them into a unit, and so its log
    return answer


def main() -> None:
    options = {
        "step": {"type": "str", "required": True, "choices": list(requests.STEPS)},
        "service": {"type": "str", "default": "default"},
        "holder": {"type": "dict", "required": True},
        "settings": {"type": "dict", "default": {}},
        "release": {"type": "dict"},
        "rollout": {"type": "dict"},
        "replaces": {"type": "str"},
        "orders": {"type": "dict"},
        "gates": {"type": "dict", "default": {}},
        "points": {"type": "list", "elements": "dict", "default": []},
        "reference": {"type": "dict"},
        "reason": {"type": "str", "default": ""},
        "outcome": {"type": "str"},
        "logs_of": {"type": "str", "choices": ["auto", "service", "failed"], "default": "auto"},
        "lines": {"type": "int", "default": 50},
        "question": {"type": "dict", "default": {}},
        "fingerprint": {"type": "dict"},
        "is_last": {"type": "bool", "default": True},
    }
    execute(Module(options, supports_check_mode=True), step)


if __name__ == "__main__":
    main()
