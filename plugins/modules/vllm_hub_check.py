#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_hub_check
short_description: Refuse a commit whose files the Hub cannot list
description:
  - Lists each commit of which the host has no manifest yet. It needs nothing installed.
  - Private to the C(vllm_pivot) role.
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

- name: See that the Hub can list it
  modelops.vllm.vllm_hub_check:
    snapshots:
      - {repo: MiniMaxAI/MiniMax-M2.5, commit: "{{ found.commit }}"}
    cache_dir: /srv/hub
"""

RETURN = r"""
reads_sound:
  description: Whether the model takes sound, for which its engine needs more packages.
  type: bool
  returned: success
"""

from pathlib import Path
from typing import Any

from ..module_utils._engine import commits
from ..module_utils._module import HUB_OPTIONS, Module, execute


def list_files(module: Module) -> dict[str, Any]:
    params = module.params
    commits.require_listed(
        params["snapshots"], Path(params["cache_dir"]), endpoint=params["endpoint"], token=params["token"]
    )
    return {
        "reads_sound": commits.reads_sound(params["snapshots"][0], endpoint=params["endpoint"], token=params["token"])
    }


def main() -> None:
    options = {
        "snapshots": {"type": "list", "elements": "dict", "required": True},
        "cache_dir": {"type": "path", "required": True},
        **HUB_OPTIONS,
    }
    execute(Module(argument_spec=options, supports_check_mode=True), list_files)


if __name__ == "__main__":
    main()
