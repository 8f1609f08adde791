#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_model_check
short_description: Ask an installed vLLM whether it can serve a model
description:
  - Runs in the engine's own Python, with the GPUs hidden, from the model's small files alone.
  - Checks the architecture, that the config and the tokenizer load, the chat template, the quantization, the tool and
    reasoning parsers, the C(VLLM_) variables, and every option through the real parser of C(vllm serve).
  - If C(speculative-config) asks for MTP or EAGLE3, the engine, the checkpoint and the draft must all allow it.
  - A question that this engine cannot be asked gives V(warn).
  - A repository's own code runs only with C(trust-remote-code) in O(serve), never as root, and in a sandbox without
    network, secrets or a lasting place to write. That needs bubblewrap. Without it the code is not run, and the check
    C(sandbox) fails.
  - A model that takes images, audio or video gets the limits in RV(media), so that its server fetches no address that
    a client names.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_engine
  - module: modelops.vllm.vllm_fit
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
  - modelops.vllm._prediction
options:
  engine:
    description: The folder of an environment with vLLM in it, or of an image that the collection has unpacked.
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
  hardware:
    description:
      - What M(modelops.vllm.gpu_facts) returned, or a count and a card such as V(8x-b300).
      - With it, the engine's CUDA and the kernels that the model needs are held against the driver and the cards, and
        reported faults of this engine, card and model are looked for.
      - With what M(modelops.vllm.gpu_facts) returned, so are the compilers, under the C(PATH) and C(CUDA_HOME) of
        O(env), and FlashInfer's prebuilt kernels.
    type: raw
  adapters:
    description: By name, the folders of LoRA adapters. One that was made for another model fails.
    type: dict
    default: {}
    version_added: 0.5.0
  base:
    description: The model's Hub id or folder, as its adapters would name it. The default is O(model).
    type: str
    version_added: 0.5.0
  files:
    description: A folder with files that the options name. An engine from an image could not see them otherwise.
    type: path
    version_added: 0.5.0
  user:
    description: The account to ask as, when the module runs as root. Remote code otherwise runs as C(nobody).
    type: str
  cache_dir:
    description: Where answers are remembered until the engine, the model or the options change.
    type: path
    default: ~/.cache/modelops-vllm/model-check
"""

EXAMPLES = r"""
- name: Read the host's record
  modelops.vllm.vllm_host_info:
  register: host

- name: Ask the engine in use about another model, before the large download
  modelops.vllm.vllm_model_check:
    engine: "{{ host.services.default.record.current.release.engine.path }}"
    model: MiniMaxAI/MiniMax-M2.5
    serve:
      tool-call-parser: minimax_m2
  vars:
    ansible_python_interpreter: /opt/modelops-vllm/tools/bin/python
"""

RETURN = r"""
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: when the engine was asked
speculative:
  description: What the model could use, whether or not it is asked for. Null stands for not known.
  type: dict
  returned: when the engine was asked
  contains:
    mtp:
      description:
        - C(declared) by the config, C(in_engine) if there is a drafter, C(in_checkpoint) if the weights are there, and
          C(usable) if all three hold.
      type: dict
    eagle3:
      description: C(in_engine) if the engine's class for the model has the interface.
      type: dict
workload:
  description: What the model does. V(complete) is generation without a chat template.
  type: str
  choices: [generate, complete, embed, score, transcribe]
  returned: when the engine was asked
media:
  description: The options (C(serve)) and variables (C(env)) to add, so that only listed domains are fetched from.
  type: dict
  returned: when the engine was asked
  version_added: 0.5.0
adapter_options:
  description: The options to add, so that vLLM has room for the rank of each of O(adapters).
  type: dict
  returned: when the engine was asked
  version_added: 0.5.0
argv:
  description: O(serve) and the options that are added to it, as this engine's command line takes them.
  type: list
  elements: str
  returned: success
"""

from pathlib import Path
from typing import Any

from ..module_utils._base import waivers
from ..module_utils._base.checks import verdict
from ..module_utils._gates.model import adapters
from ..module_utils._gates.model.model_check import Inquiry
from ..module_utils._gates.model.small_files import SmallFiles
from ..module_utils._host.hardware import Hardware
from ..module_utils._module import HUB_OPTIONS, PREDICTION_OPTIONS, Module, execute, require_libraries
from ..module_utils._spec import options


def ask(module: Module) -> dict[str, Any]:
    params = module.params
    serve, loras = options.merge(params["serve"]), adapters.read(params["adapters"])
    serve = options.merge(serve, added := adapters.options(loras, serve))
    model = SmallFiles(params["model"], params["revision"] or "main", params["endpoint"], params["token"])
    draft = SmallFiles(*options.draft_of(serve), params["endpoint"], params["token"])
    if any(each.model and not each.is_local and not each.model.startswith("/") for each in (model, draft)):
        require_libraries(module, ["huggingface_hub"])
    result = Inquiry(
        engine=Path(params["engine"]).absolute(),
        model=model,
        draft=draft if draft.model else None,
        serve=serve,
        env={name: str(value) for name, value in params["env"].items()},
        hardware=Hardware.parse(params["hardware"]) if params["hardware"] else None,
        user=params["user"],
        memory=Path(params["cache_dir"]),
        remember=not module.check_mode,
        adapters=loras,
        base=params["base"] or params["model"],
        reads=[Path(params["files"])] if params["files"] else [],
    ).ask()
    checks = waivers.apply(result["checks"], params["waive"])
    argv = result["argv"] or (None if verdict(checks) == "fail" else options.to_argv(serve))
    limits = options.to_argv(result["media"]["serve"])
    return {**result, "checks": checks, "adapter_options": added, "argv": None if argv is None else argv + limits}


def main() -> None:
    spec = {
        "engine": {"type": "path", "required": True},
        "model": {"type": "path", "required": True},
        "revision": {"type": "str", "default": "main"},
        "hardware": {"type": "raw"},
        "adapters": {"type": "dict", "default": {}},
        "base": {"type": "str"},
        "files": {"type": "path"},
        "user": {"type": "str"},
        "cache_dir": {"type": "path", "default": "~/.cache/modelops-vllm/model-check"},
        **PREDICTION_OPTIONS,
        **HUB_OPTIONS,
    }
    execute(Module(argument_spec=spec, supports_check_mode=True), ask)


if __name__ == "__main__":
    main()
