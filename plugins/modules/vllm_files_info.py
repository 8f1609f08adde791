#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_files_info
short_description: Read the files that came with a release
description:
  - Private to the C(vllm_pivot) role, which writes them beside an exported profile.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  folder:
    description: Where the host has them.
    type: str
    required: true
  digests:
    description: Each one's SHA-256, by its path in that folder. One that differs is refused.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Read the files of a release that has none
  modelops.vllm.vllm_files_info:
    folder: /opt/modelops-vllm/files
    digests: {}
"""

RETURN = r"""
contents:
  description: Each file in Base64, by its path.
  type: dict
  returned: success
"""

import base64
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Refusal
from ..module_utils._module import Module, execute
from ..module_utils._service import carried
from ..module_utils._spec.release import Files


def read(module: Module) -> dict[str, Any]:
    files = Files(**module.params)
    for fault in carried.faults(files):
        raise Refusal(f"{fault}.", "Run a pivot with model=, which copies them again.")
    contents = {name: Path(files.folder, name).read_bytes() for name in files.digests}
    return {"contents": {name: base64.b64encode(each).decode() for name, each in contents.items()}}


def main() -> None:
    options = {"folder": {"type": "str", "required": True}, "digests": {"type": "dict", "required": True}}
    execute(Module(argument_spec=options, supports_check_mode=True), read)


if __name__ == "__main__":
    main()
