#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_code_review
short_description: Name the code of a repository that a host has not trusted yet
description:
  - Compares each commit's code with that of the commit which the host last served with C(trust-remote-code).
  - It runs none of that code, and needs nothing installed.
  - Private to the C(vllm_model) role.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
options:
  snapshots:
    description: The model, then any draft model, each with its C(repo) and its C(commit).
    type: list
    elements: dict
    required: true
  serve:
    description: The options of C(vllm serve). Without C(trust-remote-code), nothing is named.
    type: dict
    default: {}
  record:
    description: The host's record. Without it, all code is new.
    type: dict
  cache_dir:
    description: Where the host keeps weights.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Find a commit
  modelops.vllm.hf_snapshot:
    repo_id: MiniMaxAI/MiniMax-M2.5
    cache_dir: /srv/hub
  check_mode: true
  register: found

- name: Name its code
  modelops.vllm.vllm_code_review:
    snapshots:
      - {repo: MiniMaxAI/MiniMax-M2.5, commit: "{{ found.commit }}"}
    serve: {trust-remote-code: true}
    cache_dir: /srv/hub
"""

RETURN = r"""
checks:
  description: A warning for each repository with such code. Its C(detail) names the files.
  type: list
  elements: dict
  returned: success
"""

from pathlib import Path
from typing import Any

from ..module_utils._gates.model import repository_code
from ..module_utils._module import HUB_OPTIONS, Module, execute
from ..module_utils._spec import options
from ..module_utils._spec.record import EMPTY, Record


def review(module: Module) -> dict[str, Any]:
    params = module.params
    checks = repository_code.review(
        params["snapshots"],
        options.merge(params["serve"]),
        Record.from_json(params["record"]) if params["record"] else EMPTY,
        Path(params["cache_dir"]),
        endpoint=params["endpoint"],
        token=params["token"],
    )
    return {"checks": list(checks)}


def main() -> None:
    spec = {
        "snapshots": {"type": "list", "elements": "dict", "required": True},
        "serve": {"type": "dict", "default": {}},
        "record": {"type": "dict"},
        "cache_dir": {"type": "path", "required": True},
        **HUB_OPTIONS,
    }
    execute(Module(argument_spec=spec, supports_check_mode=True), review)


if __name__ == "__main__":
    main()
