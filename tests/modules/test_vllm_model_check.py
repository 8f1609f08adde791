"""Against an engine in which nothing is where the probe looks, as may happen with a later nightly."""

import json
import subprocess
import sys

import pytest
from support import FakeHub, run_module, serving, statuses
from support.samples import LLAMA, MISTRAL, folder_with, stored_tensors

from lab.checkpoints import STORED, tiny

M3, DRAFT = "MiniMaxAI/MiniMax-M3-MXFP8", "Inferact/MiniMax-M3-EAGLE3"
COUNT_IMPORTS = "__version__ = '9.0.0'\nopen(__file__ + '.imports', 'a').write('.')\n"


@pytest.fixture
def ask(tmp_path):
    engine = tmp_path / "engine"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", engine], check=True)
    (packages,) = engine.glob("lib/python*/site-packages")
    (packages / "vllm-9.0.0.dist-info").mkdir()
    (packages / "vllm.py").write_text(COUNT_IMPORTS)
    (engine / "bin/vllm").touch()

    def run(**given):
        result = run_module("vllm_model_check", engine=engine, cache_dir=tmp_path / "cache", **given)
        return {
            **result,
            "imports": len(imports.read_text()) if (imports := packages / "vllm.py.imports").exists() else 0,
        }

    return run


def test_questions_that_break_give_a_warning_and_never_a_pass(ask, tmp_path):
    repo = "zai-org/GLM-5-FP8"
    model = folder_with(tmp_path / "model", STORED[repo]["config"], stored_tensors(repo))
    serve = {"tool-call-parser": "glm47", "speculative-config": {"method": "mtp"}}

    result = ask(model=model, serve=serve, env={"VLLM_A": 1})

    assert [name for name, status in statuses(result).items() if status in ("pass", "fail")] == ["engine"]
    assert "ModuleNotFoundError" in result["checks"][1]["detail"]
    assert result["speculative"] == {
        "mtp": {"declared": True, "in_engine": None, "in_checkpoint": True, "usable": None},
        "eagle3": {"in_engine": None},
    }


def test_the_engine_is_asked_about_a_model_without_config_json(ask, tmp_path):
    (tmp_path / "params.json").write_text(json.dumps(MISTRAL))
    result = ask(model=tmp_path, serve=dict.fromkeys(["load-format", "config-format", "tokenizer-mode"], "mistral"))
    assert (result["imports"], statuses(result)["config"], result.get("failed", False)) == (1, "warn", False)


def test_a_tokenizers_settings_past_a_limit_never_reach_the_engine(ask, tmp_path):
    (folder_with(tmp_path / "model", LLAMA) / "tokenizer_config.json").write_text("[" * 1000)
    assert "tokenizer_config.json has more than 40 levels" in ask(model=tmp_path / "model")["msg"]


def test_an_answer_is_remembered_until_the_question_changes(ask, tmp_path):
    model = folder_with(tmp_path / "model", LLAMA)
    assert [ask(model=model, serve=serve)["imports"] for serve in ({}, {}, {"seed": 1})] == [1, 1, 2]
    folder_with(model, {**LLAMA, "vocab_size": 7})
    assert ask(model=model)["imports"] == 3


def test_a_hub_id_is_asked_about_without_its_weights_and_only_once(ask):
    hub = FakeHub(tiny(M3))
    with serving(hub) as endpoint:
        first, second = (ask(model=M3, endpoint=endpoint) for _ in range(2))
    assert sorted(hub.downloads) == ["config.json", "model.safetensors.index.json"]
    assert (first["speculative"]["mtp"]["in_checkpoint"], second["imports"]) == (False, 1)


@pytest.mark.parametrize(
    ("changes", "status", "said"),
    [
        ({}, "pass", "vocab_size and hidden_size"),
        ({"hidden_size": 3072}, "fail", "hidden_size is 3072, and the model's 6144"),
        ({"vocab_size": 32000}, "fail", "vocab_size is 32000"),
        ({"architectures": ["LlamaForCausalLM"], "draft_vocab_size": None}, "fail", "no EAGLE3 head"),
        (None, "fail", "neither a folder on this host nor a Hub id"),
    ],
)
def test_the_draft_must_be_there_and_match(ask, tmp_path, changes, status, said):
    if changes is not None:
        config = {**STORED[DRAFT]["config"], **changes}
        folder_with(tmp_path / "draft", {key: value for key, value in config.items() if value})
    serve = {"speculative-config": {"method": "eagle3", "model": str(tmp_path / "draft")}}

    result = ask(model=folder_with(tmp_path / "model", STORED[M3]["config"]), serve=serve)

    (found,) = [each for each in result["checks"] if each["name"] == "draft"]
    assert (found["status"], said in found["detail"]) == (status, True), found


@pytest.mark.parametrize(
    ("config", "file", "serve"),
    [
        (STORED["moonshotai/Kimi-K2.5"]["config"], None, {}),
        ({**LLAMA, "vision_config": {}}, None, {"allowed_media_domains": []}),
        ({**LLAMA, "audio_token_id": 0}, None, {"allowed-media-domains": ""}),
        (LLAMA, "preprocessor_config.json", {}),
    ],
)
def test_a_model_that_takes_media_fetches_from_nowhere(ask, tmp_path, config, file, serve):
    model = folder_with(tmp_path / "model", config)
    if file:
        (model / file).write_text("{}")
    result = ask(model=model, serve=serve)
    assert (result["argv"][-1:], statuses(result).get("media")) == (["--allowed-media-domains=NONE.invalid"], "pass")


def test_listed_domains_stay_and_may_not_redirect(ask, tmp_path):
    model = folder_with(tmp_path / "model", {**LLAMA, "vision_config": {}})
    result = ask(model=model, serve={"allowed-media-domains": ["a.example", "b.example"]})
    assert result["argv"] == ["--allowed-media-domains", "a.example", "b.example"]
    assert result["media"] == {"serve": {}, "env": {"VLLM_MEDIA_URL_ALLOW_REDIRECTS": "0"}}


@pytest.mark.parametrize(("config", "status"), [({"vision_config": {}}, "fail"), ({}, None)])
def test_a_frontend_that_cannot_be_limited_serves_only_text(ask, tmp_path, config, status):
    result = ask(model=folder_with(tmp_path / "model", {**LLAMA, **config}), env={"VLLM_USE_RUST_FRONTEND": 1})
    assert statuses(result).get("media") == status
