import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._weights import model_config

PARAMS = {"dim": 512, "n_layers": 4, "n_heads": 8, "n_kv_heads": 2, "hidden_dim": 2048, "vocab_size": 1000}


def test_mistrals_params_are_read_where_there_is_no_config_json(tmp_path):
    blocks = {"qformat_weight": "fp8_e4m3", "qscheme_weight": "BLOCK", "block_size_out": 128, "block_size_in": 64}
    more = {"moe": {"num_experts": 8}, "quantization": blocks, "vision_encoder": {"hidden_size": 64}}
    (tmp_path / "params.json").write_text(json.dumps(PARAMS | more))
    config = model_config.read(tmp_path)
    assert (config["model_type"], config["n_routed_experts"], model_config.layer_count(config)) == ("mixtral", 8, 4)
    assert model_config.quantization(config) == {"quant_method": "fp8", "weight_block_size": [128, 64]}
    assert config["vision_config"] == {"hidden_size": 64}

    (tmp_path / "config.json").write_text('{"model_type": "mistral3"}')
    assert model_config.read(tmp_path) == {"model_type": "mistral3"}


def test_a_folder_with_neither_file_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"no config\.json or params\.json"):
        model_config.read(tmp_path)
