"""vllm_model_check against an official CUDA wheel, without a GPU. `make official` installs one and runs these."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils import _bundle
from ansible_collections.modelops.vllm.plugins.module_utils._engine import model_config, probe, speculation
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.plugin_utils import _catalog
from ansible_collections.modelops.vllm.plugins.plugin_utils._request import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._settle import settled
from samples import LLAMA, folder_with, real_config, real_tensors, stored_tensors
from support import DATA, run_module, statuses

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
    "chat_template": ({}, {}, {}, {"chat_template": None}, "fail"),
    "quantization": ({"quantization_config": {"quant_method": "fp3"}}, {}, {}, {}, "fail"),
    "environment": ({}, {}, {"VLLM_USE_FLASHINFER_MOE_FP4": "1"}, {}, "warn"),
    "environment refused": ({}, {}, {"VLLM_USE_V2_MODEL_RUNNER": "0"}, {}, "fail"),
    "tokenizer": ({}, {}, {}, {"added_tokens_decoder": {"50": {"content": "<tool>", "special": True}}}, "fail"),
    "options": ({}, {"swap-space": 4}, {}, {}, "fail"),
    "architecture": ({"architectures": ["Phi3SmallForCausalLM"]}, {}, {}, {}, "fail"),
    "architecture in transformers": ({"architectures": ["BitNetForCausalLM"]}, {}, {}, {}, "warn"),
}
ASK_ALL = """
import json, sys
sys.path.insert(0, "probe.pyz")
from modelops_vllm._engine import probe
asked = json.load(open("asked.json"))
json.dump({name: probe.run(probe.Question(**each)) for name, each in asked.items()}, open("answers.json", "w"))
"""


def model(folder, config, tensors=None, **settings):
    folder_with(folder, config, tensors)
    words = {"type": "WordLevel", "vocab": {"?": 0, "a": 1}, "unk_token": "?"}
    (folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": words}))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": "{{ messages }}", **settings}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return str(folder)


def profiles():
    for name in _catalog.entries():
        offers = bool(_catalog.find(name).settings.speculative)
        for hardware, speculative in zip(CARDS, [False, offers]):
            host = {"gpus": Hardware.parse(hardware).gpus, "record": {"current": None, "history": []}}
            request = Wishes({"model": name, "speculative": speculative}).request(host)
            yield f"{name} on {hardware}", settled(request, request["layout"], None, hardware)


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
    for label, (config, serve, env, settings, _) in FAULTS.items():
        questions[label] = {"model": model(root / label, {**LLAMA, **config}, **settings), "serve": serve, "env": env}

    (root / "probe.pyz").write_bytes(_bundle.pack(probe))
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
