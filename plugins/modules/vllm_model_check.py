#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_model_check
short_description: Ask an installed vLLM whether it can serve a model
description:
  - Runs in the engine's own Python, with the GPUs hidden, from the model's small files alone.
  - Checks the architecture, that the config and the tokenizer load, the tool and reasoning parsers, and every option
    through the real parser of C(vllm serve). A question that this engine cannot be asked gives V(warn).
  - A repository's own code runs only with C(trust-remote-code) in O(serve), and never as root.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
options:
  engine:
    description: The folder of an environment with vLLM in it.
    type: path
    required: true
  model:
    description: A model's folder, or its Hub id. A Hub id's small files are fetched into a temporary folder.
    type: path
    required: true
  revision:
    description: The revision of a Hub id.
    type: str
    default: main
  serve:
    description: Options of C(vllm serve), under their own names.
    type: dict
    default: {}
  user:
    description: The account to ask as, when the module runs as root. Remote code otherwise runs as C(nobody).
    type: str
  cache_dir:
    description: Where answers are remembered until the engine, the model or the options change.
    type: path
    default: ~/.cache/modelops-vllm/model-check
"""

EXAMPLES = r"""
- name: Check before the large download
  modelops.vllm.vllm_model_check:
    engine: /opt/modelops-vllm/engines/0.35.0
    model: MiniMaxAI/MiniMax-M2.5
    serve:
      trust-remote-code: true
      tool-call-parser: minimax_m2
"""

RETURN = r"""
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: when the engine was asked
argv:
  description: O(serve) as this engine's command line takes it.
  type: list
  elements: str
  returned: success
"""

import tempfile
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._engine import model_check, options
from ..module_utils._errors import Refusal
from ..module_utils._hub import repository, selection, snapshot
from ..module_utils._hub.client import Hub
from ..module_utils._module import HUB_OPTIONS, execute, require_libraries


def ask(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    folder = Path(params["model"]).absolute()
    with tempfile.TemporaryDirectory(prefix="vllm-model-") as scratch:
        is_fetched = not folder.is_dir()
        if is_fetched:
            if not repository.REPO_ID.fullmatch(params["model"]):
                raise Refusal(f"{params['model']} is neither a folder on this host nor a Hub id.", "Check the name.")
            require_libraries(module, ["huggingface_hub"])
            Path(scratch).chmod(0o755)
            wanted = snapshot.Wanted(params["revision"], cache_dir=Path(scratch), ignore=selection.WEIGHTS)
            folder = Path(snapshot.ensure(Hub(params["model"], params["endpoint"], params["token"]), wanted)["path"])
        return model_check.ask(
            Path(params["engine"]).absolute(),
            folder,
            options.merge(params["serve"]),
            user=params["user"],
            memory=Path(params["cache_dir"]),
            remember=not (module.check_mode or is_fetched),
        )


def main() -> None:
    spec = {
        "engine": {"type": "path", "required": True},
        "model": {"type": "path", "required": True},
        "revision": {"type": "str", "default": "main"},
        "serve": {"type": "dict", "default": {}},
        "user": {"type": "str"},
        "cache_dir": {"type": "path", "default": "~/.cache/modelops-vllm/model-check"},
        **HUB_OPTIONS,
    }
    execute(AnsibleModule(argument_spec=spec, supports_check_mode=True), ask)


if __name__ == "__main__":
    main()
