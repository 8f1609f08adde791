"""Model folders for tests: the catalog's geometry, or the third-party samples."""

import itertools
import json
import math
import re

from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench import counters, measure

from lab.checkpoints import INDEX, STORED, shard
from support import DATA

BYTES = {"BF16": 2, "F32": 4, "F8_E4M3": 1, "U8": 1, "I32": 4}
LLAMA = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
    "max_position_embeddings": 131072,
}
# A params.json, as a model in Mistral's own format has in place of config.json.
MISTRAL = {
    "dim": 4096,
    "n_layers": 32,
    "n_heads": 32,
    "n_kv_heads": 8,
    "head_dim": 128,
    "hidden_dim": 14336,
    "norm_eps": 1e-5,
    "vocab_size": 131072,
}
# A tensor of each kind that the fit tells apart.
EXAMPLES = {
    "experts": "layers.{}.mlp.experts.0.up_proj.weight",
    "split": "layers.{}.self_attn.o_proj.weight",
    "kv_heads": "layers.{}.self_attn.k_proj.weight",
    "whole": "layers.{}.input_layernorm.weight",
    "embeddings": "embed_tokens.weight",
    "vision": "vision_tower.weight",
}


def folder_with(folder, config, tensors=None):
    """The tensors' sizes are in the header, and their data is left out."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    if tensors:
        (folder / "model.safetensors").write_bytes(shard(tensors, with_data=False))
        (folder / INDEX).write_text(json.dumps({"weight_map": dict.fromkeys(tensors, "model.safetensors")}))
    return folder


def stored_tensors(repo):
    config = STORED[repo]["config"]
    layers = config.get("text_config", config)["num_hidden_layers"]
    return {
        "model." + EXAMPLES[kind.removeprefix("mtp_")].format(layers if "mtp_" in kind else 0): size
        for kind, size in STORED[repo]["weights"].items()
    }


def real_config(repo):
    return json.loads((DATA / "configs" / repo.replace("/", "--") / "config.json").read_text())


def real_tensors(repo):
    """The samples write runs of layers and experts as ranges."""
    sizes = {}
    for tensor in json.loads((DATA / "configs" / repo.replace("/", "--") / "tensors.json").read_text()):
        parts = [
            map(str, range(int(run[1]), int(run[2]) + 1)) if (run := re.fullmatch(r"(\d+)-(\d+)", part)) else [part]
            for part in tensor["name"].split(".")
        ]
        size = math.prod(tensor["shape"]) * BYTES[tensor["dtype"]]
        sizes.update(dict.fromkeys(map(".".join, itertools.product(*parts)), size))
    return sizes


def point(**changes):
    """As vllm_bench returns one."""
    result = {"num_prompts": 8, "completed": 8, "duration": 2, "total_input_tokens": 1600, "total_output_tokens": 800}
    result |= {"output_throughput": 400, "total_token_throughput": 1200, "median_tpot_ms": 12.5, "median_ttft_ms": 90}
    labels = {"input_len": 200, "output_len": 100, "concurrency": 8, "layout": "tp4", "gpus": 4, "speculative": "none"}
    labels |= {"tp": 4, "ep": 1, "dp": 1, "pp": 1, "chat_template": False, "range_ratio": 1, "prompts": "random"}
    return {**measure.to_point(result, labels, counters.change({}, {}), 1600), **changes}
