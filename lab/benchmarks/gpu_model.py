"""A model with random weights, large enough that loading it takes time and that the card limits its speed."""

from __future__ import annotations

import json
import shlex

from lab.gpu_host import shell

# The layers of Llama 3.1 8B. With SmolLM2's vocabulary, that is 13.4 GiB.
LAYERS, HIDDEN, INTERMEDIATE, HEADS, KV_HEADS = 32, 4096, 14336, 32, 8

# The engine's Python runs this on the host. Every layer has the same numbers, in a shard of its own.
WRITER = """
import json, pathlib, sys, torch
from safetensors.torch import save_file

folder, (geometry, shapes) = pathlib.Path(sys.argv[1]), json.loads(sys.argv[2])
config = {**json.loads((folder / "config.json").read_text()), **geometry}
(folder / "config.json").write_text(json.dumps(config))

def draw(shape):
    return torch.ones(shape).bfloat16() if len(shape) == 1 else (0.02 * torch.randn(shape)).bfloat16()

hidden, layer = config["hidden_size"], {name: draw(shape) for name, shape in shapes.items()}
ends = {"model.embed_tokens.weight": draw([config["vocab_size"], hidden]), "model.norm.weight": draw([hidden])}
save_file(ends, folder / "ends.safetensors")
for number in range(config["num_hidden_layers"]):
    named = {f"model.layers.{number}.{name}.weight": tensor for name, tensor in layer.items()}
    save_file(named, folder / f"layer-{number}.safetensors")
"""


def write(folder: str, engine: str, smollm2: str) -> None:
    """`smollm2` is the snapshot whose tokenizer and config it starts from."""
    geometry = {
        "num_hidden_layers": LAYERS,
        "hidden_size": HIDDEN,
        "intermediate_size": INTERMEDIATE,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
    }
    kv = HIDDEN // HEADS * KV_HEADS
    shapes = {
        **{f"self_attn.{name}_proj": [HIDDEN, HIDDEN] for name in "qo"},
        **{f"self_attn.{name}_proj": [kv, HIDDEN] for name in "kv"},
        **{f"mlp.{name}_proj": [INTERMEDIATE, HIDDEN] for name in ("gate", "up")},
        "mlp.down_proj": [HIDDEN, INTERMEDIATE],
        **{f"{name}_layernorm": [HIDDEN] for name in ("input", "post_attention")},
    }
    shell(f"""
        mkdir -p {folder}
        cp --dereference {smollm2}/{{config,tokenizer,tokenizer_config}}.json {folder}
        {shlex.join([f"{engine}/bin/python", "-Bc", WRITER, folder, json.dumps([geometry, shapes])])}
        chmod -R a+rX {folder}
    """)
