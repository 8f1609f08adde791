"""The release is removed, and the card then takes a model that nearly fills it."""

import json
import re
import shlex

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._spec.options import to_argv

from lab.gpu_host import Bare, journal, module, play, shell

REPO = "MiniMaxAI/MiniMax-M2.5"
LAYERS = 30
MIB_A_LAYER = 4750  # its weights, with its share of the rest of the card


def test_memory_is_freed_after_a_stop(card):
    before = card()

    run = play("remove")

    after = card()
    print(f"{before['memory_used_mib']} MiB in use, and then {after['memory_used_mib']}")
    assert run.outcomes == ["removed"], run
    assert before["memory_used_mib"] > 0.3 * before["memory_mib"]
    assert after["holders"] == []
    assert after["memory_used_mib"] < 1024


def test_the_fit_predicts_the_kv_cache_of_minimax_cut_to_the_card(first, card):
    release, facts = first["release"], card()
    if float(facts["compute_capability"]) < 8.9:
        pytest.skip("the card has no FP8")
    cut = {"num_hidden_layers": min(LAYERS, facts["memory_mib"] // MIB_A_LAYER)}
    serve = {"max-model-len": 32768, "gpu-memory-utilization": 0.93, "enforce-eager": True, "hf-overrides": cut}
    hub = {"endpoint": "{{ vllm_model_endpoint or omit }}"}
    folder = f"{release['home']}-minimax"

    fit = module(
        "vllm_fit", model=REPO, hardware=[facts], serve=serve, engine_version=release["engine"]["version"], **hub
    )
    # Only the config is fetched. The weights are random, and the tokenizer is the small model's.
    module("hf_snapshot", repo_id=REPO, local_dir=folder, allow_patterns=["config.json"], **hub)
    try:
        config = json.loads(shell(f"cat {folder}/config.json"))
        config.pop("auto_map", None)  # transformers has this model, so none of the repository's code is needed
        shell(f"echo {shlex.quote(json.dumps(config))} > {folder}/config.json")
        arguments = [folder, "--load-format=dummy", f"--tokenizer={release['snapshots'][0]['path']}", *to_argv(serve)]
        bare = Bare.like(first)
        with bare.running(arguments):
            bare.wait_for_line("KV cache size")
            log = "\n".join(line for _time, line in journal(bare.unit))
    finally:
        shell(f"rm -r {folder}")

    tokens = int(re.findall(r"KV cache size: ([\d,]+) tokens", log)[-1].replace(",", ""))
    weights = float(re.findall(r"Model loading took ([\d.]+) GiB", log)[-1])
    error = (fit["kv_tokens"] - tokens) * fit["kv_bytes_per_token"] / 2**30
    print(cut, *fit["arithmetic"], sep="\n")
    print(f"{weights} GiB of weights and {tokens:,} tokens were logged: an error of {error:+.2f} GiB")
    assert fit["weights_gib_per_gpu"] == pytest.approx(weights, rel=0.01)
    assert abs(error) <= 1.5
