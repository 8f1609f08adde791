#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_certificate
short_description: Make a self-signed certificate for the gateway
description:
  - Makes a key and a certificate that lasts ten years, with the host's C(openssl). It replaces no file that exists.
  - Used by the playbook C(certificate).
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  certificate:
    description: The certificate's file.
    type: path
    required: true
  key_file:
    description: The key's file. Without it, the certificate's file holds the key too.
    type: path
  names:
    description: The names and addresses by which clients reach the host. Any other text is passed over.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Make a certificate beside the playbook
  modelops.vllm.vllm_certificate:
    certificate: "{{ playbook_dir }}/gateway.pem"
    names: [gpu1.example.com, 192.0.2.1]
"""

RETURN = r"""
pem:
  description: The certificate, without its key. Empty in check mode, if it is still to be made.
  type: str
  returned: success
"""

from pathlib import Path
from typing import Any

from ..module_utils._host import certificate
from ..module_utils._module import Module, execute


def make(module: Module) -> dict[str, Any]:
    path = Path(module.params["certificate"])
    key = Path(module.params["key_file"] or path)
    changed, pem = certificate.ensure(path, key, module.params["names"], dry_run=module.check_mode)
    return {"changed": changed, "pem": pem}


def main() -> None:
    options = {
        "certificate": {"type": "path", "required": True},
        "key_file": {"type": "path"},
        "names": {"type": "list", "elements": "str", "required": True},
    }
    execute(Module(argument_spec=options, supports_check_mode=True), make)


if __name__ == "__main__":
    main()
