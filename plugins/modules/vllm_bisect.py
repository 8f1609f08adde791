#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_bisect
short_description: Keep a bisection's journal on a host
description:
  - This is private to the collection's roles, and may change in any release.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  step:
    description:
      - Read the journal, write it and look for the next wheel, or delete it.
      - The last two free the engines that were tried.
    type: str
    required: true
    choices: [open, save, close]
  identity:
    description: Names the search.
    type: str
    required: true
  service:
    description: The service that is out of service meanwhile.
    type: str
    default: default
  host_dir:
    description: The collection's folder on the host.
    type: path
    required: true
  compare:
    description: The C(api), C(good) and C(bad) with which to list the commits, if the search is new.
    type: dict
  search:
    description: What to write.
    type: dict
  candidates:
    description: The commits that could be tried next, best first.
    type: list
    elements: str
    default: []
  index:
    description: The index of vLLM's wheels.
    type: str
  variants:
    description: Those that suit the host.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: See whether a search has begun
  modelops.vllm.vllm_bisect:
    step: open
    identity: 5616cc54
    host_dir: /opt/modelops-vllm
"""

RETURN = r"""
search:
  description: What was last written, or null.
  type: dict
  returned: when it is opened
commits:
  description: Each commit with its subject, from the good one to the bad one.
  type: list
  elements: list
  returned: when a new search is opened with O(compare)
missing:
  description: The candidates before the first that has a wheel.
  type: list
  elements: str
  returned: when it is saved
"""

from itertools import takewhile
from pathlib import Path
from typing import Any

from ..module_utils._agent.bisection import Journal
from ..module_utils._engine import github, source
from ..module_utils._module import Module, execute
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore


def step(module: Module) -> dict[str, Any]:
    params = module.params
    journal = Journal(ServiceStore(Host().of(params["service"])), Path(params["host_dir"]), params["identity"])
    if params["step"] == "open":
        search = journal.search()
        return {
            "search": search,
            **({"commits": github.between(**params["compare"])} if params["compare"] and not search else {}),
        }
    if not module.check_mode:
        journal.save(params["search"])
        journal.free_engines()
        if params["step"] == "close":
            journal.path.unlink()
    missing = takewhile(
        lambda each: not source.find_wheel(params["index"], each, params["variants"]), params["candidates"]
    )
    return {"changed": True, "missing": list(missing)}


def main() -> None:
    options = {
        "step": {"type": "str", "required": True, "choices": ["open", "save", "close"]},
        "identity": {"type": "str", "required": True},
        "service": {"type": "str", "default": "default"},
        "host_dir": {"type": "path", "required": True},
        "compare": {"type": "dict"},
        "search": {"type": "dict"},
        "candidates": {"type": "list", "elements": "str", "default": []},
        "index": {"type": "str"},
        "variants": {"type": "list", "elements": "str", "default": []},
    }
    execute(Module(options, supports_check_mode=True), step)


if __name__ == "__main__":
    main()
