#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_engine
short_description: Install a vLLM build into a folder of its own
description:
  - Installs with C(uv), compiles the bytecode, and moves the environment into place only when it is complete.
  - A container image is pulled by its digest with C(skopeo), and unpacked with C(umoci). O(pins) do not apply to it.
  - Refuses a build whose CUDA does not suit its torch or the driver, or whose compiled extension does not load.
  - An engine that is already there is never changed. Files that someone else changed in it are named.
  - The work runs in the background, outlives a lost connection, and shows its progress.
requirements:
  - uv
  - skopeo, umoci and bubblewrap, for an image
  - tomli, before Python 3.11
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_model_check
  - module: modelops.vllm.vllm_prune
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.registry
options:
  source:
    description:
      - V(nightly), a version, a full commit, a wheel's URL, a wheel's path on the host, or the path of an environment
        that already holds vLLM.
      - V(docker://IMAGE:TAG), V(docker://IMAGE@sha256:DIGEST), or V(oci-archive:PATH) for an archive on the host.
      - The path of an engine with other O(pins) than its own stands for the same build with those.
    type: str
    required: true
  root:
    description: The folder that holds the engines.
    type: path
    required: true
  variant:
    description:
      - A variant on vLLM's index, such as V(cu129) or V(cpu). It also picks torch's build.
      - Empty means the one that suits O(driver).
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
  driver:
    description: The version of the NVIDIA driver, or V(none) on a host without GPUs. Empty means unknown.
    type: str
    default: ""
  package_index:
    description: An index to use in place of PyPI and of torch's own.
    type: str
    default: ""
  wheelhouse:
    description: A folder of wheels on the host. Without O(package_index), packages come from there alone.
    type: path
  pins:
    description: Requirements to add, such as V(transformers==5.20.0). They override what vLLM asks for.
    type: list
    elements: str
  lock:
    description: RV(lock) from another host. This one gets exactly those packages.
    type: dict
    suboptions:
      build:
        description: The source, or the SHA-256 of a wheel on the host.
        type: str
        required: true
      variant:
        description: The variant.
        type: str
        required: true
      packages:
        description: Each package with its version.
        type: list
        elements: str
        required: true
      hashes:
        description: By package, the SHA-256 of each file that it may come from. Any other file is refused.
        type: dict
        version_added: 0.5.0
  kernels:
    description:
      - Whether an install runs C(vllm download-kernels), where the build has that command.
      - V(auto) does unless O(driver=none), and only warns of a failure. On B200 and B300,
        M(modelops.vllm.vllm_model_check) then refuses the engine.
    type: str
    choices: [auto, required, never]
    default: auto
  on_edit:
    description: What to do about an engine whose files were changed. V(repair) installs a clean copy beside it.
    type: str
    choices: [fail, warn, repair]
    default: fail
  serving:
    description: The folder of the engine in use. It is preferred where several fit.
    type: str
    default: ""
  state:
    description:
      - V(resolved) installs nothing, and returns only RV(lock).
      - V(hashed) does so for an installed engine, and looks up its hashes if its install noted none.
    type: str
    choices: [present, resolved, hashed]
    default: present
"""

EXAMPLES = r"""
- name: Install a release, with the uv of the vllm_host role's tools
  modelops.vllm.vllm_engine:
    source: 0.35.0
    root: /opt/modelops-vllm/engines
    python: /usr/bin/python3
  vars:
    ansible_python_interpreter: /opt/modelops-vllm/tools/bin/python
"""

RETURN = r"""
engine:
  description: C(id), C(path), C(source), C(variant) and C(version), which is null if check mode did not install it.
  type: dict
  returned: success
lock:
  description: The exact packages. Null for someone else's environment, and in check mode on a host without one.
  type: dict
  returned: success
edits:
  description: The files of the engine that were edited, added or removed.
  type: list
  elements: str
  returned: success
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: success
"""

import sys
from pathlib import Path
from typing import Any

from ..module_utils._base.events import Phase
from ..module_utils._engine import install, source
from ..module_utils._engine.recipe import Wanted
from ..module_utils._host import background
from ..module_utils._module import REGISTRY_OPTIONS, Module, execute

STATES = {"present": install.ensure, "resolved": install.resolve, "hashed": install.hashed}


def ensure(module: Module) -> dict[str, Any]:
    params = dict(module.params)
    work = STATES[params.pop("state")]
    places = {name: Path(params[name]).absolute() for name in ("root", "cache_dir", "wheelhouse") if params[name]}
    wanted = Wanted(**{**params, **{name: str(path) for name, path in places.items()}, "root": places["root"]})
    if module.check_mode:
        return work(wanted, dry_run=True)
    gently = bool(wanted.serving)
    return background.follow(
        str(wanted.root), module.cursor, Phase.INSTALL, lambda report: work(wanted, report=report), gently=gently
    )


def main() -> None:
    lock = {
        "build": {"type": "str", "required": True},
        "variant": {"type": "str", "required": True},
        "packages": {"type": "list", "elements": "str", "required": True},
        "hashes": {"type": "dict"},
    }
    options = {
        "source": {"type": "str", "required": True},
        "root": {"type": "path", "required": True},
        "variant": {"type": "str", "default": ""},
        "index": {"type": "str", "default": source.INDEX},
        "python": {"type": "str", "default": "3.12"},
        "cache_dir": {"type": "path"},
        "driver": {"type": "str", "default": ""},
        "package_index": {"type": "str", "default": ""},
        "wheelhouse": {"type": "path"},
        "pins": {"type": "list", "elements": "str"},
        "lock": {"type": "dict", "options": lock},
        "kernels": {"type": "str", "choices": ["auto", "required", "never"], "default": "auto"},
        "on_edit": {"type": "str", "choices": ["fail", "warn", "repair"], "default": "fail"},
        "serving": {"type": "str", "default": ""},
        "state": {"type": "str", "choices": list(STATES), "default": "present"},
        **REGISTRY_OPTIONS,
    }
    module = Module(argument_spec=options, supports_check_mode=True)
    execute(module, ensure, needs=["tomli"] if sys.version_info < (3, 11) and not module.check_mode else [])


if __name__ == "__main__":
    main()
