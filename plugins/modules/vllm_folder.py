#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_folder
short_description: Prove that a folder holds a whole model or adapter, and name its content
description:
  - Checks the shards and their headers, and that the service's account can read them. It never writes to the folder.
  - Hashes the files that were written since it last did. That runs in the background, and needs nothing installed.
  - Private to the C(vllm_pivot) and C(vllm_model) roles.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  path:
    description: The folder.
    type: str
    required: true
  user:
    description: The account that is to read it.
    type: str
    default: vllm
  adapter:
    description: Whether it holds a LoRA adapter.
    type: bool
    default: false
  serve:
    description: The release's options for C(vllm serve). They decide which files and tensors vLLM would load.
    type: dict
    default: {}
  digest:
    description: The RV(digest) that it must have.
    type: str
    default: ""
  verify:
    description: V(full) hashes every file again.
    type: str
    choices: [auto, full]
    default: auto
  waive:
    description: The checks that only warn.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Find a model's folder
  modelops.vllm.hf_snapshot:
    repo_id: HuggingFaceTB/SmolLM2-135M-Instruct
    local_dir: /srv/models/smollm2
  register: fetched

- name: Prove it
  modelops.vllm.vllm_folder:
    path: "{{ fetched.path }}"
"""

RETURN = r"""
path:
  description: The folder, with every link on the way resolved.
  type: str
  returned: success
digest:
  description: That of its content. It is the same for a copy.
  type: str
  returned: success
hashes:
  description: Each file's size and SHA-256.
  type: dict
  returned: success
checks:
  description: Each has C(name), C(status), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: when the folder could be read
"""

from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Refusal
from ..module_utils._base.events import Phase
from ..module_utils._host import background
from ..module_utils._module import Module, execute
from ..module_utils._spec import options
from ..module_utils._weights.folder import proof
from ..module_utils._weights.hub.loading import Loader


def prove(module: Module) -> dict[str, Any]:
    params = module.params
    wanted = proof.Wanted(
        Path(params["path"]),
        params["user"],
        is_adapter=params["adapter"],
        loader=Loader(options.merge(params["serve"])),
        rehash=params["verify"] == "full",
        waived=params["waive"],
    )
    if module.check_mode:
        found = proof.prove(wanted, remember=False)
    else:
        found = background.follow(
            params["path"], module.cursor, Phase.DOWNLOAD, lambda say: proof.prove(wanted, remember=True, report=say)
        )
    if params["digest"] not in ("", found.get("digest", params["digest"])):
        raise Refusal(f"{params['path']} was written to during this run.", "Run it again when that has ended.")
    return found


def main() -> None:
    spec = {
        "path": {"type": "str", "required": True},
        "user": {"type": "str", "default": "vllm"},
        "adapter": {"type": "bool", "default": False},
        "serve": {"type": "dict", "default": {}},
        "digest": {"type": "str", "default": ""},
        "verify": {"type": "str", "choices": ["auto", "full"], "default": "auto"},
        "waive": {"type": "list", "elements": "str", "default": []},
    }
    execute(Module(argument_spec=spec, supports_check_mode=True), prove)


if __name__ == "__main__":
    main()
