"""Whether adapters were made for a model, and the rank that vLLM has to make room for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._weights import model_config
from ..._weights.adapter import Adapter
from ..._weights.hub import repository
from ..._weights.model_config import Config

RANK = "max-lora-rank"
RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # all that vLLM takes
# A quantized copy has the tensors of its original, so that one's adapters suit it.
QUANTIZED = re.compile(
    r"(?:[-_.](?:(?:nv|mx)?fp\d+|bf16|int\d|w\d+a\d+|\dbit|awq|gptq|bnb|unsloth|dynamic|static|block|quantized|hf))+$"
)
TENSOR = re.compile(r"(?:base_model\.model\.)?(.*\.(\w+))\.lora_([AB])\.weight")
# The side of each projection that meets the hidden state: A reads it, and B writes it.
MEETS_HIDDEN = {
    **dict.fromkeys(("q_proj", "k_proj", "v_proj", "qkv_proj", "gate_proj", "up_proj", "gate_up_proj"), "A"),
    **dict.fromkeys(("o_proj", "down_proj"), "B"),
}
OTHER_BASE = "Serve it with the model that it was trained on."


def read(folders: Mapping[str, str]) -> dict[str, Adapter]:
    return {name: Adapter.read(Path(folder)) for name, folder in folders.items()}


def options(adapters: Mapping[str, Adapter], serve: Mapping[str, Any]) -> dict[str, int]:
    """What to add to `serve`."""
    if not adapters:
        return {}
    name, largest = max(adapters.items(), key=lambda pair: pair[1].rank)
    given = str(serve.get(RANK, RANKS[-1]))
    if given.isdecimal() and largest.rank > int(given):
        remedy = f"Take {RANK} out of serve." if RANK in serve else "Merge it into the model instead."
        raise Refusal(f"The adapter {name} has the rank {largest.rank}, and the most is {given}.", remedy)
    return {} if RANK in serve else {RANK: min(rank for rank in RANKS if rank >= largest.rank)}


def judge(adapters: Mapping[str, Adapter], model: str, config: Config) -> Iterator[Check]:
    """`model` is a Hub id or a folder."""
    for name, adapter in adapters.items():
        if misfit := next(_misfits(adapter, model_config.text_part(config)), ""):
            yield check("adapter_shapes", "fail", f"{name} was made for another model: {misfit}.", OTHER_BASE)
        elif unsupported := _unsupported(adapter):
            detail = f"{name} was trained with {unsupported}, which vLLM cannot serve."
            yield check("adapter_kind", "fail", detail, "Merge it into the model, and serve that folder.")
        else:
            yield _same_base(name, adapter.base, model)


def _misfits(adapter: Adapter, config: Config) -> Iterator[str]:
    hidden, layers = config.get("hidden_size"), model_config.layer_count(config)
    for tensor, shape in adapter.shapes.items():
        if not ((found := TENSOR.fullmatch(tensor)) and (layer := model_config.DECODER_LAYER.match(found[1]))):
            continue
        if layers and int(layer[1]) >= layers + model_config.mtp_layers(config):
            yield f"it changes layer {layer[1]}, and this one has {layers}"
        # The experts of some models work in a narrower space.
        is_comparable = isinstance(hidden, int) and len(shape) == 2 and ".experts." not in tensor
        if is_comparable and MEETS_HIDDEN.get(found[2]) == found[3] and (its := shape[found[3] == "A"]) != hidden:
            yield f"its hidden size is {its}, and this one's is {hidden}"


def _unsupported(adapter: Adapter) -> str:
    whole = set(map(str, adapter.config.get("modules_to_save") or [])) - {"classifier", "score"}
    return "use_dora" if adapter.config.get("use_dora") else "modules_to_save" if whole else ""


def _same_base(name: str, base: str, model: str) -> Check:
    """A model and its chat version have the same shapes, so only their names tell them apart."""
    theirs, ours = (repository.repo_in(each) or each for each in (base, model))
    if theirs and _family(theirs) == _family(ours):
        return check("adapter_base", "pass", f"{name} was made for {theirs}.")
    detail = f"{name} was made for {theirs or 'a model that it does not name'}, and this is {ours}."
    if all(re.fullmatch(r"[\w][\w.-]*/[\w.-]+", each) for each in (theirs, ours)):
        return check("adapter_base", "fail", detail, f"{OTHER_BASE} If the two are the same, waive adapter_base.")
    return check("adapter_base", "warn", detail, "A folder's name shows nothing. See that they are the same model.")


def _family(name: str) -> str:
    return QUANTIZED.sub("", name.rstrip("/").rpartition("/")[2].lower()).removeprefix("meta-")
