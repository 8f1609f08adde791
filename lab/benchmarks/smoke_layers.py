"""Runs in a lab host's engine: python smoke_layers.py MODEL TEXTS. Prints the texts' scores under each change."""

from __future__ import annotations

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

# Only the engine's environment has these.
torch, transformers = import_module("torch"), import_module("transformers")
FP8_MAX = 448


def scores(model: Any, texts: list[Any]) -> list[list[float]]:
    with torch.no_grad():
        return [model(ids).logits[0, :-1].float().log_softmax(-1).gather(1, ids.T[1:])[:, 0].tolist() for ids in texts]


def damaged(model: Any, layer: Any, texts: list[Any]) -> list[list[float]]:
    weight = layer.self_attn.v_proj.weight
    healthy = weight.data
    weight.data = healthy.roll(len(healthy) // model.config.num_key_value_heads, 0)
    found = scores(model, texts)
    weight.data = healthy
    return found


def round_to_fp8(_module: Any, inputs: tuple[Any]) -> Any:
    """With a scale for each token, as vLLM's dynamic activation quantization has."""
    (values,) = inputs
    scale = values.float().abs().amax(-1, keepdim=True) / FP8_MAX
    return ((values / scale).to(torch.float8_e4m3fn).float() * scale).to(values.dtype)


def main() -> None:
    folder, texts_file = sys.argv[1:]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = [tokenizer(text, return_tensors="pt").input_ids for text in json.loads(Path(texts_file).read_text())]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    found = {"healthy": scores(model, texts), "layers": [damaged(model, each, texts) for each in model.model.layers]}
    for module in model.model.modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_pre_hook(round_to_fp8)
    found["fp8"] = scores(model, texts)
    for parameter in model.parameters():  # not the buffers: RoPE's frequencies stay in float32
        parameter.data = parameter.data.bfloat16()
    found["fp8_bfloat16"] = scores(model, texts)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
