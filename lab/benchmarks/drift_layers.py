"""Runs in an engine's Python: python drift_layers.py MODEL JOB. Prints the texts' scores under each change of the job.

The inputs of all linear layers are rounded to FP8. It uses transformers, since vLLM would need a start for each change.
"""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

# Only the engine's environment has these.
torch, transformers = import_module("torch"), import_module("transformers")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
FP8_MAX = 448
NOISE = 1e-4
EXPERTS, CHOSEN = 16, 2


class Rounding:
    """Stands for another kernel or another order of summation. Every fourth seed also rounds to bfloat16."""

    seed = 0

    def inputs(self, _module: Any, inputs: tuple[Any]) -> Any:
        """With a scale for each token, as vLLM's dynamic activation quantization has."""
        (values,) = inputs
        scale = values.abs().amax(-1, keepdim=True).clamp(min=1e-12) / FP8_MAX
        return (values / scale).to(torch.float8_e4m3fn).float() * scale

    def outputs(self, _module: Any, _inputs: Any, values: Any) -> Any:
        values = values * (1 + NOISE * torch.randn(values.shape[-1], device=DEVICE))
        return values.bfloat16().float() if self.seed % 4 == 3 else values


def give_experts(mlp: Any) -> None:
    """Each expert is the layer's own MLP without another sixteenth of its neurons. The router is random."""
    router = torch.randn(mlp.gate_proj.in_features, EXPERTS, device=DEVICE) / mlp.gate_proj.in_features**0.5
    owners = torch.randperm(mlp.gate_proj.out_features, device=DEVICE) % EXPERTS

    def forward(states: Any) -> Any:
        weights, experts = (states @ router).topk(CHOSEN)
        weights, neurons = weights.softmax(-1), mlp.act_fn(mlp.gate_proj(states)) * mlp.up_proj(states)
        return sum(weights[..., [n]] * mlp.down_proj(neurons * (owners != experts[..., [n]])) for n in range(CHOSEN))

    mlp.forward = forward


@contextlib.contextmanager
def damaged(model: Any, layer: int, heads: int) -> Iterator[None]:
    """The layer's value heads move on by so many places."""
    weight = model.model.layers[layer].self_attn.v_proj.weight
    healthy = weight.data
    weight.data = healthy.roll(heads * len(healthy) // model.config.num_key_value_heads, 0)
    yield
    weight.data = healthy


def scores(model: Any, texts: list[Any]) -> list[list[float]]:
    found = []
    for group in [texts] if DEVICE == "cuda" else [[text] for text in texts]:
        ids = torch.nn.utils.rnn.pad_sequence(group, batch_first=True).to(DEVICE)
        chosen = model(ids).logits[:, :-1].log_softmax(-1).gather(2, ids[:, 1:, None])[..., 0].tolist()
        found += [[round(score, 3) for score in row[: len(text) - 1]] for row, text in zip(chosen, group)]
    return found


def main() -> None:
    folder, job = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    tokenizer, rounding = transformers.AutoTokenizer.from_pretrained(folder), Rounding()
    texts = [tokenizer(text, return_tensors="pt").input_ids[0] for text in job["texts"]]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(DEVICE)
    for layer in model.model.layers if job["has_experts"] else ():
        give_experts(layer.mlp)
    for module in model.model.modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_pre_hook(rounding.inputs)
            module.register_forward_hook(rounding.outputs)
    for rounding.seed, layer, heads in job["changes"]:
        torch.manual_seed(rounding.seed)
        with damaged(model, layer, heads):
            print(json.dumps(scores(model, texts)), flush=True)


if __name__ == "__main__":
    main()
