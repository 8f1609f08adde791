#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_engine
short_description: Install a vLLM build into an environment of its own
description:
  - Installs with C(uv), compiles the bytecode, and moves the environment into place only when it is complete.
  - A build that is already there is never changed.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  source:
    description:
      - V(nightly), a version, a full commit, a wheel's URL, a wheel's path on the host, or the path of an environment
        that already holds vLLM.
    type: str
    required: true
  root:
    description: The folder that holds the engines.
    type: path
    required: true
  variant:
    description: A variant on vLLM's index, such as V(cu129) or V(cpu). It also picks torch's build.
    type: str
    default: ""
  index:
    description: vLLM's wheel index, or a mirror with the same layout.
    type: str
    default: https://wheels.vllm.ai
  python:
    description: An interpreter's path, or a version for C(uv) to find or download.
    type: str
    default: "3.12"
  cache_dir:
    description: Where C(uv) keeps downloads.
    type: path
"""

EXAMPLES = r"""
- name: Install a release
  modelops.vllm.vllm_engine:
    source: 0.35.0
    root: /opt/modelops-vllm/engines
"""

RETURN = r"""
engine:
  description: C(id), C(path), C(source) and C(version), which is null for an engine that check mode did not install.
  type: dict
  returned: success
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: success
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._checks import check
from ..module_utils._engine import install, source
from ..module_utils._module import execute


def ensure(module: AnsibleModule) -> dict[str, Any]:
    wanted = install.Wanted(**{**module.params, "root": Path(module.params["root"])})
    engine, changed = install.ensure(wanted, dry_run=module.check_mode)
    if engine["version"]:
        installed = check("installed", "pass", f"vLLM {engine['version']} from {engine['source']}")
    else:
        installed = check("installed", "skipped", f"{engine['source']} would be installed in {engine['path']}.")
    return {"changed": changed, "engine": engine, "checks": [installed]}


def main() -> None:
    options = {
        "source": {"type": "str", "required": True},
        "root": {"type": "path", "required": True},
        "variant": {"type": "str", "default": ""},
        "index": {"type": "str", "default": source.INDEX},
        "python": {"type": "str", "default": "3.12"},
        "cache_dir": {"type": "path"},
    }
    execute(AnsibleModule(argument_spec=options, supports_check_mode=True), ensure)


if __name__ == "__main__":
    main()
