"""vllm_model_check against an official CUDA wheel, without a GPU. `make official` installs one and runs these."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import bundle, values
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import probe, speculation
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._spec import versions
from ansible_collections.modelops.vllm.plugins.module_utils._weights import model_config
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import catalog
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.late_options import finalize_options
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import DATA, builders, run_module, statuses
from support.samples import LLAMA, MISTRAL, folder_with, real_config, real_tensors, stored_tensors

from lab.checkpoints import STORED
from lab.places import OFFICIAL_ENGINE

CARDS = ["8x-rtx-pro-6000", "8x-b300"]
# Declared, in the engine, in the checkpoint, and EAGLE3.
SPECULATION = {
    "MiniMaxAI/MiniMax-M2.5": (True, False, False, True),
    "MiniMaxAI/MiniMax-M3-MXFP8": (True, True, False, True),
    "moonshotai/Kimi-K2.5": (False, False, False, True),
    "zai-org/GLM-5-FP8": (True, True, True, True),
}
# A config, serve options, variables and tokenizer settings, and what the named check must make of them.
FAULTS = {
    "chat_template": ({}, {}, {}, {"chat_template": None}, "warn"),
    "quantization": ({"quantization_config": {"quant_method": "fp3"}}, {}, {}, {}, "fail"),
    "environment": ({}, {}, {"VLLM_USE_FLASHINFER_MOE_FP4": "1"}, {}, "warn"),
    "environment refused": ({}, {}, {"VLLM_USE_V2_MODEL_RUNNER": "0"}, {}, "fail"),
    "tokenizer": ({}, {}, {}, {"added_tokens_decoder": {"50": {"content": "<tool>", "special": True}}}, "fail"),
    "options": ({}, {"swap-space": 4}, {}, {}, "fail"),
    "parsers": ({}, {"reasoning-parser": "heron", "reasoning-parser-plugin": "heron.py"}, {}, {}, "fail"),
    "architecture": ({"architectures": ["Phi3SmallForCausalLM"]}, {}, {}, {}, "fail"),
    "architecture in transformers": ({"architectures": ["BitNetForCausalLM"]}, {}, {}, {}, "warn"),
}
# Made-up settings, without which Kimi's processor of pictures does not load.
PICTURES = {"patch_size": 14, "merge_kernel_size": 2, "temporal_merge_kernel_size": 4, "fixed_output_tokens": None}
PICTURES |= {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "in_patch_limit": 4096, "patch_limit_on_one_side": 512}
# Whether each takes media. Nothing else in the configs that they get says so.
MEDIA = {"LlamaForCausalLM": False, "MolmoForCausalLM": True, "UltravoxModel": True}
# What a params.json adds to a dense model's, the options, and the architecture that the engine makes of it.
NATIVE = {
    "mistral": ({}, {}, "MistralForCausalLM"),
    "mistral by its options": (
        {},
        dict.fromkeys(["load-format", "config-format", "tokenizer-mode"], "mistral"),
        "MistralForCausalLM",
    ),
    "mistral with experts": ({"moe": {"num_experts": 8, "num_experts_per_tok": 2}}, {}, "MixtralForCausalLM"),
    "mistral with vision": ({"vision_encoder": {"hidden_size": 1024}}, {}, "PixtralForConditionalGeneration"),
}
ASK_ALL = """
import json, sys
sys.path.insert(0, "probe.pyz")
from modelops_vllm._gates.model import probe
asked = json.load(open("asked.json"))
json.dump({name: probe.run(probe.Question(**each)) for name, each in asked.items()}, open("answers.json", "w"))
"""


def model(folder, config, tensors=None, **settings):
    folder_with(folder, config, tensors)
    words = {"type": "WordLevel", "vocab": {"?": 0, "a": 1}, "unk_token": "?"}
    (folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": words}))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": "{{ messages }}", **settings}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    if "text_config" in config:
        (folder / "preprocessor_config.json").write_text(json.dumps({"media_proc_cfg": PICTURES}))
    return str(folder)


def native_model(folder, params):
    """Without its weights, as before a download. Its tokenizer is one that comes with the engine."""
    folder.mkdir()
    (folder / "params.json").write_text(json.dumps({**MISTRAL, **params}))
    shutil.copy(max(OFFICIAL_ENGINE.glob("lib/*/site-packages/mistral_common/data/tekken*")), folder / "tekken.json")
    return str(folder)


def profiles():
    for name in catalog.entries():
        offers = bool(catalog.find(name).settings.speculative)
        for hardware, speculative in zip(CARDS, [False, offers]):
            host = builders.observed(gpus=Hardware.parse(hardware).gpus)
            spec = Wishes({"model": name, "speculative": speculative}).spec(host, builders.record())
            yield f"{name} on {hardware}", values.to_json(finalize_options(spec, spec.layout, None, hardware))


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """All questions go to one process, since each would spend twenty seconds importing the engine."""
    root, questions = tmp_path_factory.mktemp("official"), {}
    for repo in SPECULATION:
        config, tensors = STORED[repo]["config"], stored_tensors(repo)
        questions[repo] = {"model": model(root / repo, config, tensors), "serve": {}, "env": {}}
        if DATA.is_dir():
            folder = model(root / "real" / repo, real_config(repo), real_tensors(repo.replace("5-", "5.1-")))
            questions[f"real {repo}"] = {"model": folder, "serve": {}, "env": {}}
    for label, request in profiles():
        repo = request["snapshots"][0]["repo"]
        folder = model(root / label, STORED[repo]["config"] if repo in STORED else LLAMA)
        questions[label] = {"model": folder, "serve": request["serve"], "env": request["env"]}
    for label, (params, serve, _) in NATIVE.items():
        questions[label] = {"model": native_model(root / label, params), "serve": serve, "env": {}}
    off = {"enable-prefix-caching": False, "no-enable-flashinfer-autotune": True, "enforce-eager": False}
    questions["switched off"] = {"model": model(root / "off", LLAMA), "serve": off, "env": {}}
    for name in MEDIA:
        questions[name] = {"model": model(root / name, {**LLAMA, "architectures": [name]}), "serve": {}, "env": {}}
    for label, (config, serve, env, settings, _) in FAULTS.items():
        questions[label] = {"model": model(root / label, {**LLAMA, **config}, **settings), "serve": serve, "env": env}

    (root / "probe.pyz").write_bytes(bundle.pack(probe))
    (root / "asked.json").write_text(json.dumps(questions))
    env = {"PATH": os.defpath, "HOME": str(root), "VLLM_TARGET_DEVICE": "cpu", "HF_HUB_OFFLINE": "1"}
    subprocess.run([OFFICIAL_ENGINE / "bin/python", "-c", ASK_ALL], cwd=root, env=env, check=True)
    answers = json.loads((root / "answers.json").read_text())
    return {name: {**question, **answers[name]} for name, question in questions.items()}


@pytest.mark.parametrize("source", ["", "real "])
@pytest.mark.parametrize("repo", SPECULATION)
def test_the_separate_answers_on_speculation(asked, repo, source):
    if source and not DATA.is_dir():
        pytest.skip("the third-party samples are not beside this checkout")
    answer = asked[source + repo]
    found = speculation.answers(Path(answer["model"]), model_config.read(Path(answer["model"])), answer["found"])
    mtp = found["mtp"]
    assert (mtp["declared"], mtp["in_engine"], mtp["in_checkpoint"], found["eagle3"]["in_engine"]) == SPECULATION[repo]
    assert mtp["usable"] is all(SPECULATION[repo][:3])


@pytest.mark.parametrize("label", [label for label, _ in profiles()])
def test_every_catalog_profile_passes(asked, label):
    assert [each for each in asked[label]["checks"] if each["status"] != "pass"] == []
    method = asked[label]["serve"].get("speculative-config", {}).get("method")
    assert method not in ("mtp", "eagle3") or asked[label]["found"][method]


def test_an_option_that_is_on_by_default_can_be_switched_off(asked):
    flags = ["--no-enable-prefix-caching", "--no-enable-flashinfer-autotune", "--no-enforce-eager"]
    assert asked["switched off"]["found"]["argv"] == flags


def test_the_wheel_is_no_older_than_the_makefiles(asked):
    version = asked["options"]["checks"][0]["detail"].removeprefix("vLLM ")
    assert versions.parse(version) >= (0, 36), "Delete .venv-vllm, and run `make official` again."


@pytest.mark.parametrize("label", NATIVE)
def test_a_model_in_mistrals_own_format_passes(asked, label):
    details = {each["name"]: each["detail"] for each in asked[label]["checks"]}
    assert set(statuses(asked[label]).values()) == {"pass"}, details
    assert details["architecture"] == f"{NATIVE[label][-1]} is native to the engine."
    assert "MistralTokenizer" in details["tokenizer"]


@pytest.mark.parametrize("name", MEDIA)
def test_the_engine_says_which_models_take_media(asked, name):
    assert (asked[name]["found"]["takes_media"], asked[name]["found"]["limits_media"]) == (MEDIA[name], True)


@pytest.mark.parametrize("label", FAULTS)
def test_each_question_can_object(asked, label):
    assert statuses(asked[label])[label.split()[0]] == FAULTS[label][-1], asked[label]["checks"]


@pytest.mark.usefixtures("asked")
def test_the_module_refuses_mtp_for_minimax_and_an_old_driver(tmp_path):
    repo = "MiniMaxAI/MiniMax-M2.5"
    cards = [{**gpu, "driver": "570.86.10"} for gpu in Hardware.parse(CARDS[0]).gpus]

    result = run_module(
        "vllm_model_check",
        engine=OFFICIAL_ENGINE,
        model=model(tmp_path / "model", STORED[repo]["config"], stored_tensors(repo)),
        serve={"speculative-config": {"method": "mtp", "num_speculative_tokens": 3}},
        hardware=cards,
        cache_dir=tmp_path / "cache",
    )

    assert {name for name, status in statuses(result).items() if status != "pass"} == {"mtp", "driver"}
    assert "the engine has no MTP drafter for this model and the checkpoint has no MTP weights" in result["msg"]
    assert "built for CUDA 13.2, and driver 570.86.10 runs 12.8" in result["msg"]
    assert result["speculative"]["mtp"] == {
        "declared": True,
        "in_engine": False,
        "in_checkpoint": False,
        "usable": False,
    }


def test_a_repositorys_code_runs_in_the_sandbox(tmp_path):
    config = {**LLAMA, "model_type": "heron", "auto_map": {"AutoConfig": "heron.HeronConfig"}}
    folder = Path(model(tmp_path / "model", config))
    (folder / "heron.py").write_text(
        "from transformers import LlamaConfig\n"
        "assert 'NoNewPrivs:\\t1' in open('/proc/self/status').read()\n"
        "class HeronConfig(LlamaConfig):\n    model_type = 'heron'\n"
    )

    trusted, untrusted = (
        run_module("vllm_model_check", engine=OFFICIAL_ENGINE, model=folder, serve=serve, cache_dir=tmp_path / "cache")
        for serve in ({"trust-remote-code": True}, {})
    )

    assert (set(statuses(trusted).values()), trusted["argv"]) == ({"pass"}, ["--trust-remote-code"]), trusted
    assert statuses(untrusted)["config"] == "fail"
