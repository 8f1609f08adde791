#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_fit
short_description: Work out whether a model fits on a host's cards, before it is downloaded
description:
  - Reads the model's config and the headers of its safetensors files, with range requests for a Hub id. It needs no
    engine, no GPU and no library.
  - Counts the weights on one GPU, vLLM's overheads and the KV cache, and checks that heads, experts and quantization
    blocks divide. It fails if one request of the full context clearly has no room, or if a model with recurrent layers
    clearly lacks a cache block for each of C(max-num-seqs).
  - A model whose cache it cannot count gives V(warn), and RV(fits) is then null.
  - It refuses a config whose dimensions are not whole numbers from 1 to a billion, or that has over 1,000 layers.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
  - modelops.vllm._prediction
options:
  model:
    description: A model's folder, or its Hub id.
    type: path
    required: true
  revision:
    description: The revision of a Hub id.
    type: str
    default: main
  hardware:
    description:
      - What M(modelops.vllm.gpu_facts) returned, or a count and a card such as V(8x-b300).
      - The cards are V(rtx-pro-6000), V(rtx-5090), V(b200), V(b300), V(h100) and V(h200).
    type: raw
    required: true
  gpus:
    description: The only GPUs to use, by index.
    type: list
    elements: int
    default: []
  nodes:
    description: How many hosts, each with O(hardware), serve one replica together.
    type: int
    default: 1
    version_added: 0.2.0
  layout:
    description:
      - Such as V(tp4), V(tp8-ep), V(dp8-ep), V(tp4-pp2) or V(2xtp4).
      - Without it, and without parallel sizes in O(serve), one is chosen.
    type: str
  current_layout:
    description: A layout to keep, if one has to be chosen and this one fits.
    type: str
  compare:
    description:
      - Also return the other layouts that the host offers, and say whether the model can speculate.
      - A Hub that does not answer within 5 s is then taken to be out of reach.
    type: bool
    default: false
  engine_version:
    description: The release of vLLM whose defaults and overheads count. The default is the newest that is known.
    type: str
  weights_bytes:
    description: The checkpoint's size, for a model whose tensor headers cannot be read. It is divided evenly.
    type: int
  draft:
    description:
      - The folder or Hub id of the draft model. The default is the C(model) of C(speculative-config) in O(serve).
    type: path
  draft_revision:
    description: The revision of the draft's Hub id.
    type: str
  stored:
    description: By Hub id, a C(config) and C(weights) to fall back on if the Hub cannot be read. The plan passes these.
    type: dict
    default: {}
  hub_cache_dir:
    description: A Hub cache that may already hold the model.
    type: path
  cache_dir:
    description: Where to remember what was read of a commit.
    type: path
"""

EXAMPLES = r"""
- name: See what four cards leave for the KV cache
  modelops.vllm.vllm_fit:
    model: MiniMaxAI/MiniMax-M2.5
    hardware: 8x-rtx-pro-6000
    layout: tp4
    serve: {max-model-len: 131072, gpu-memory-utilization: 0.95, max-num-seqs: 256}
  register: fit

- name: Show the verdict, and the bytes that a token takes on each card
  ansible.builtin.debug:
    msg: "{{ [fit.fits, fit.kv_bytes_per_token] }}"
  # => [true, 63488]
"""

RETURN = r"""
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: &counted when the model was read
fits:
  description: Whether the layout is sound and holds one request of the full context. Null if that is not known.
  type: bool
  returned: *counted
layout:
  description: The layout that the figures are for.
  type: str
  returned: *counted
why:
  description: Why it is that layout.
  type: str
  returned: *counted
gpus:
  description: The GPUs that it takes.
  type: int
  returned: *counted
weights_gib_per_gpu:
  description: The weights on the fullest GPU, with the draft's.
  type: float
  returned: *counted
kv_gib_per_gpu:
  description: What is left there for the KV cache.
  type: float
  returned: *counted
kv_bytes_per_token:
  description: What a token takes of it.
  type: int
  returned: *counted
kv_tokens:
  description: The tokens that the cache holds, as vLLM logs them. Each replica and data-parallel rank has that many.
  type: int
  returned: *counted
context:
  description: The context length.
  type: int
  returned: *counted
least_share:
  description: The C(gpu-memory-utilization) with which it could serve on shared cards, if that is known.
  type: float
  returned: when the model could be read
users:
  description: How many requests of that length the whole layout holds at once.
  type: float
  returned: *counted
confidence:
  description: V(high) from tensor headers, V(medium) from a total size or stored figures, or V(none).
  type: str
  returned: *counted
arithmetic:
  description: The sums, a line each.
  type: list
  elements: str
  returned: *counted
layouts:
  description: The same figures for each layout that the host offers, with its worst check's C(status) and C(detail).
  type: list
  elements: dict
  returned: with O(compare)
speculation:
  description: For each method of speculation, whether the model can use it, as far as that is known without an engine.
  type: list
  elements: str
  returned: with O(compare)
  version_added: 0.5.0
"""

import gc
from pathlib import Path
from typing import Any

from ..module_utils._base import waivers
from ..module_utils._base.errors import Refusal
from ..module_utils._gates.fit import answer, prospects
from ..module_utils._gates.fit.checkpoint import Reader
from ..module_utils._gates.fit.estimate import Estimator
from ..module_utils._gates.fit.settings import Settings
from ..module_utils._gates.gate_options import require_positive
from ..module_utils._host.hardware import Hardware
from ..module_utils._module import HUB_OPTIONS, PREDICTION_OPTIONS, Module, execute
from ..module_utils._spec import options, versions
from ..module_utils._spec.layout import Layout


def fit(module: Module) -> dict[str, Any]:
    params = module.params
    require_positive({name: params[name] for name in ("weights_bytes", "nodes")})
    hardware = Hardware.parse(params["hardware"]).limited_to(params["gpus"])
    if not hardware.gpus:
        raise Refusal("hardware has no GPU to use.", "Check the driver, and the list of GPUs.")
    settings = Settings(
        options.merge(params["serve"]), params["env"], versions.parse(params["engine_version"]), hardware
    )
    layout = Layout.parse(params["layout"]) if params["layout"] else Layout.named_in(settings.serve)
    reader = Reader(
        endpoint=params["endpoint"],
        token=params["token"],
        stored=params["stored"],
        hub_cache=Path(params["hub_cache_dir"]) if params["hub_cache_dir"] else None,
        memory=Path(params["cache_dir"]) if params["cache_dir"] else None,
        remember=not module.check_mode,
        is_impatient=params["compare"],
    )
    model = reader.read(params["model"], params["revision"] or "main", settings.mapping("hf-overrides"))
    draft_name, draft_revision = options.draft_of(settings.serve)
    draft_name = params["draft"] or draft_name
    draft = reader.read_draft(draft_name, params["draft_revision"] or draft_revision) if draft_name else None
    estimator = Estimator(model.sized(params["weights_bytes"]), draft, settings, params["nodes"])
    result = answer.for_layout(estimator, layout, params["current_layout"], compare=params["compare"])
    if params["compare"]:
        result["speculation"] = prospects.sentences(model, bool(draft))
        result["checks"] += prospects.checks(settings.mapping("speculative-config"), model, draft)
    return {**result, "checks": waivers.apply(result["checks"], params["waive"])}


def main() -> None:
    gc.disable()  # it would keep walking the million objects that the headers parse into
    spec = {
        "model": {"type": "path", "required": True},
        "revision": {"type": "str", "default": "main"},
        "hardware": {"type": "raw", "required": True},
        "gpus": {"type": "list", "elements": "int", "default": []},
        "nodes": {"type": "int", "default": 1},
        "layout": {"type": "str"},
        "current_layout": {"type": "str"},
        "compare": {"type": "bool", "default": False},
        "engine_version": {"type": "str"},
        "weights_bytes": {"type": "int"},
        "draft": {"type": "path"},
        "draft_revision": {"type": "str"},
        "stored": {"type": "dict", "default": {}},
        "hub_cache_dir": {"type": "path"},
        "cache_dir": {"type": "path"},
        **PREDICTION_OPTIONS,
        **HUB_OPTIONS,
    }
    execute(Module(argument_spec=spec, supports_check_mode=True), fit)


if __name__ == "__main__":
    main()
