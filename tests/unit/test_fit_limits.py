"""Configs that no model has: each gets figures, a warning or a refusal, and never another error."""

import copy
import json
import random

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.checkpoint import Checkpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.estimate import Estimator
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.settings import Settings
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from ansible_collections.modelops.vllm.plugins.module_utils._weights import mistral_params, model_config
from support.fits import fit
from support.samples import LLAMA
from support.shapes import SHAPES

from lab.checkpoints import STORED

ENDLESS = 10**400
ODD = [0, -1, 1, 3, 10**9, ENDLESS, 1.5, float("nan"), float("inf"), True, None, "", "8", [], [0], [[]], {}, {"a": 1}]
PARAMS = {"dim": 512, "n_layers": 4, "n_heads": 8, "hidden_dim": 1024, "vocab_size": 1000, "sliding_window": [64, None]}
PARAMS |= {"moe": {"num_experts": 4, "num_experts_per_tok": 2}}
PARAMS |= {"quantization": {"qformat_weight": "fp8_e4m3", "qscheme_weight": "BLOCK", "block_size_out": 128}}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (b"[" * 100000, "levels"),
        (b'{"a":' * 60 + b"1" + b"}" * 60, "levels"),
        (b" " * (17 << 20), "16 MiB"),
        (b"<", "not JSON"),
        (b"[]", "not a JSON object"),
        (b'{"hidden_size": ' + b"9" * 400 + b"}", "more than 64 digits"),
    ],
    ids=["recursion", "depth", "size", "html", "list", "digits"],
)
def test_a_file_past_the_limits_is_refused(text, said):
    with pytest.raises(Refusal, match=said):
        model_config.parse("config.json", text)


@pytest.mark.parametrize("key", ["num_hidden_layers", "num_key_value_heads", "vocab_size", "max_position_embeddings"])
@pytest.mark.parametrize("value", [0, -8, ENDLESS, 2.5, "many", True, [8]], ids=lambda value: str(value)[:8])
def test_a_dimension_that_no_model_has_is_named(key, value):
    with pytest.raises(Refusal, match=f"gives {key} as .{{1,30}}, and it must be a whole number from 1 to"):
        fit({**LLAMA, key: value}, "tp1")


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({**LLAMA, "num_hidden_layers": 1001}, r"from 1 to 1,000\."),
        ({**LLAMA, "layer_types": ["full_attention"] * 31}, "each of 32 layers"),
        ({**LLAMA, "layer_types": "full_attention"}, "a list"),
        ({**LLAMA, "num_experts": -1}, "from 0 to"),
        ({**SHAPES["nemotron_h"], "hybrid_override_pattern": "M*"}, "a letter for each of 8 layers"),
        ({**SHAPES["kimi_linear"], "linear_attn_config": 7}, "an object"),
    ],
)
def test_lists_and_sections_are_checked_too(config, said):
    with pytest.raises(Refusal, match=said):
        fit(config, "tp1")


def test_a_whole_number_may_be_written_with_a_point():
    assert fit({**LLAMA, "max_position_embeddings": 1e5}, "tp1")["context"] == 100000


def test_the_number_of_drafted_tokens_is_checked():
    with pytest.raises(Refusal, match="num_speculative_tokens"):
        fit(SHAPES["qwen3_5"], "tp1", serve={"speculative-config": {"num_speculative_tokens": "9" * 400}})


def test_the_total_of_the_weights_is_checked():
    with pytest.raises(Refusal, match="weights_bytes"):
        Checkpoint(LLAMA, {}).sized(ENDLESS)


def damaged(config, chance):
    config = copy.deepcopy(config)
    for _change in range(chance.randint(1, 3)):
        holder, key = config, chance.choice(list(config))
        while isinstance(inner := holder[key], (dict, list)) and inner and chance.random() < 0.8:
            holder, key = inner, chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
        holder[key] = copy.deepcopy(chance.choice(ODD))
    return config


def test_damaged_configs():
    chance, outcomes = random.Random(18), set()
    originals = [*SHAPES.values(), *(each["config"] for each in STORED.values()), PARAMS]
    hardware = Hardware.parse("4x-b200")
    for _round in range(1500):
        original = chance.choice(originals)
        config = damaged(original, chance)
        serve = chance.choice([{}, {"speculative-config": {"method": "mtp", "num_speculative_tokens": 2}}])
        try:
            model = Checkpoint(mistral_params.translated(config) if original is PARAMS else config, {}).sized(1 << 34)
            estimator = Estimator(model, chance.choice([None, None, model]), Settings(serve, {}, (0, 36), hardware))
            result = estimator.fit(Layout.parse(chance.choice(["tp1", "tp4", "tp2-pp2"])))
        except Refusal as refusal:
            outcomes.add("refused" if refusal.remedy and len(refusal.cause) < 300 else refusal.cause)
            continue
        json.dumps(vars(result), allow_nan=False)
        outcomes.add("counted" if result.kv_bytes_per_token else "not known")
    assert outcomes == {"refused", "counted", "not known"}
