import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.late_options import finalize_options
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.recipe import to_profile
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import DATA, builders, needs_data, run_module
from support.samples import folder_with, stored_tensors

from lab.checkpoints import STORED

RECIPE = """
meta: {title: Heron}
model:
  model_id: acme/Heron
  base_args: [--trust-remote-code, --block_size, "128", --content-format=string, --port, "9000", --tag, "1.10"]
  base_env: {A: "1"}
features:
  tool_calling:
    args: [--tool-call-parser, heron, --enable-auto-tool-choice]
    hardware_overrides: {hopper: {args: [--tool-call-parser, older]}}
  text_only: {args: [--language-model-only]}
  spec_decoding:
    default_mode: head
    modes:
      own: {args: [--speculative-config.method, mtp]}
      head: {args: [--speculative-config, '{"method": "eagle3", "model": "acme/Head"}']}
opt_in_features: [text_only, spec_decoding]
variants:
  default: {precision: bf16}
  fp8:
    model_id: acme/Heron-FP8
    tp: 4
    extra_args: [--attention_config.indexer_kv_dtype, fp8, --attention_config.use_trtllm, "true", --block-size, "64"]
    default_modes: {spec_decoding: own}
    hardware_overrides:
      blackwell: {extra_env: {A: "2"}}
      h100: {extra_args: [--max-model-len, "4096"]}
hardware_overrides:
  amd: {extra_args: [--rocm]}
"""


def request_on(hardware, **wishes):
    return Wishes(wishes).spec(builders.observed(gpus=Hardware.parse(hardware).gpus), builders.record())


def test_a_recipe_becomes_a_profile():
    assert to_profile(yaml.safe_load(RECIPE), "fp8") == {
        "repo": "acme/Heron-FP8",
        "source": "vLLM's recipe for acme/Heron, variant fp8",
        "layout": "tp4",
        "serve": {
            "attention-config": {"indexer_kv_dtype": "fp8", "use_trtllm": True},
            "block-size": 64,
            "content-format": "string",
            "enable-auto-tool-choice": True,
            "tag": "1.10",
            "tool-call-parser": "heron",
            "trust-remote-code": True,
        },
        "env": {"A": "1"},
        "speculative": {"method": "mtp"},
        "hardware": {
            **{card: {"env": {"A": "2"}} for card in ("rtx-pro-6000", "rtx-5090", "b200", "b300")},
            "h100": {"serve": {"enable-auto-tool-choice": None, "tool-call-parser": "older", "max-model-len": 4096}},
            "h200": {"serve": {"enable-auto-tool-choice": None, "tool-call-parser": "older"}},
        },
    }


def recipe(*base_args, variant=None, **more):
    return {"model": {"model_id": "acme/Heron", "base_args": base_args}, "variants": {"default": variant}, **more}


def request_for(tmp_path, written, hardware="8x-b300", **wishes):
    (path := tmp_path / "Heron.yaml").write_text(yaml.safe_dump(written))
    return request_on(hardware, model=str(path), **wishes)


@pytest.mark.parametrize("current", [None, "tp8"])
def test_expert_parallel_alone_leaves_the_size_to_the_fit(tmp_path, current):
    repo = "zai-org/GLM-5-FP8"
    model = folder_with(tmp_path / "model", STORED[repo]["config"], stored_tensors(repo))
    request = request_for(tmp_path, recipe("--enable-expert-parallel"))

    fit = run_module("vllm_fit", model=model, hardware="8x-b300", serve=request.serve, current_layout=current)

    assert (request.is_layout_open, fit["layout"], fit["fits"]) == (True, "tp8-ep", True)
    assert finalize_options(request, fit["layout"], None, "8x-b300").serve["tensor-parallel-size"] == 8


@pytest.mark.parametrize(
    ("written", "layouts"),
    [
        (recipe("--enable-expert-parallel", variant={"tp": 4}), ["tp4-ep"] * 3),
        (recipe("-tp", "1", variant={"tp": 4}), ["tp4"] * 3),
        (recipe(strategy_overrides={"single_node_tp": {"tp": 4, "extra_args": ["-tp", "2"]}}), ["tp2"] * 3),
        (recipe(variant={"tp": {"b300": 1, "blackwell": 2, "default": 4}}), ["tp1", "tp2", "tp4"]),
        (recipe(variant={"tp": {"b200": 2, "mi355x": 1}}), [None, "tp2", None]),
    ],
)
def test_a_recipes_size_is_the_layout_on_b300_b200_and_h200(tmp_path, written, layouts):
    requests = [request_for(tmp_path, written, f"8x-{card}") for card in ("b300", "b200", "h200")]
    assert [None if each.is_layout_open else each.layout for each in requests] == layouts
    assert request_for(tmp_path, written, layout="dp8-ep").layout == "dp8-ep"


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (recipe("--chat-template", "examples/heron.jinja"), "Copy examples/heron.jinja from vLLM's source"),
        (recipe("--chat-template=/vllm-workspace/t.jinja"), "the file /vllm-workspace/t.jinja"),
        (recipe("--reasoning-parser-plugin", "heron.py"), "reasoning-parser-plugin needs the file heron.py"),
        (recipe("--config", "heron.yaml"), "the file heron.yaml"),
        (recipe("--speculative-config", '{"model": "./head"}'), "the file ./head"),
        (
            recipe(
                features={"spec_decoding": {"args": ["--speculative-config.model", "./head"]}},
                opt_in_features=["spec_decoding"],
            ),
            "the file ./head",
        ),
        (recipe(variant={"extra_env": {"TUNING": "moe/b200.json"}}), "TUNING needs the file moe/b200.json"),
        (recipe("--download-dir", "$MODELS/heron"), "only a shell fills in"),
        (recipe("--omni"), "needs vLLM-Omni"),
        (recipe(meta={"tasks": ["omni"]}), "needs vLLM-Omni"),
        (recipe(variant={"supported_hardware": ["mi355x"]}), "needs mi355x hardware"),
        (recipe(variants={"default": {"precision_hardware": {"brand": "AMD"}}, "fp8": {}}), "another variant: fp8"),
        (recipe(features={"cache": {"companion": {"command": "cached --port 1"}}}), "needs `cached --port 1`"),
        (recipe(variants=["default"]), "does not follow the schema"),
    ],
)
def test_a_refusal_names_what_is_missing(written, said):
    with pytest.raises(Refusal) as refused:
        to_profile(written)
    assert said in f"{refused.value.cause} {refused.value.remedy}"


@pytest.mark.parametrize("value", ["/srv/vllm/heron.jinja", "{{ messages }}", "acme/Heron-4.5", "vllm.heron:Filter"])
def test_a_hosts_own_file_and_what_is_no_file_are_kept(value):
    assert to_profile(recipe("--option", value))["serve"] == {"option": value}


def test_what_is_unsafe_or_not_installed_is_left_out_with_a_note():
    variant = {
        "extra_env": {"VLLM_USE_RUST_FRONTEND": "1", "VLLM_USE_FASTOKENS": "1", "CUDA_VISIBLE_DEVICES": "0"},
        "supported_hardware": ["b200", "mi355x"],
    }
    needs = [{"command": "uv pip install soundfile"}, {"command": "apt install rocm", "brand": "AMD"}]

    profile = to_profile(recipe("--allowed-local-media-path", "/", variant=variant, dependencies=needs))

    assert sorted(profile) == ["description", "repo", "source"]
    for named in ("allowed-local-media-path", "RUST_FRONTEND", "fastokens", "only on b200", "soundfile"):
        assert named in profile["description"]
    assert "rocm" not in profile["description"]


@pytest.mark.parametrize(
    ("given", "serve"), [("True", {"attention-config": {"indexer_kv_dtype": "mxfp4"}}), ("False", None)]
)
def test_the_switch_for_an_fp4_indexer_becomes_its_data_type(given, serve):
    assert to_profile(recipe("--attention_config.use_fp4_indexer_cache", given)).get("serve") == serve


def test_features_keep_to_their_variants_cards_and_strategies(tmp_path):
    modes = {
        "other": {"variants": ["fp8"], "args": ["--speculative-config.method", "dspark"]},
        "head": {"hardware": {"hopper": "unsupported"}, "args": ["--speculative-config", '{"model": "acme/Head"}']},
        "own": {"hardware": {"h100": "unsupported"}, "args": ["--speculative-config.method", "mtp"]},
    }
    features = {"spec_decoding": {"modes": modes}, "split": {"strategies": ["pd_cluster"], "args": ["--split"]}}
    written = recipe(features=features, opt_in_features=["spec_decoding"])

    b300, h200 = (request_for(tmp_path, written, cards, speculative=True).serve for cards in ("8x-b300", "8x-h200"))

    assert (b300["speculative-config"], h200["speculative-config"]) == ({"model": "acme/Head"}, {"method": "mtp"})
    assert "split" not in b300
    with pytest.raises(Refusal, match="does not say how to speculate"):
        request_for(tmp_path, written, "8x-h100", speculative=True)


@needs_data
def test_the_reported_recipes():
    request = request_on("8x-b300", model=str(DATA / "cases/recipe_expert_parallel.yaml"))
    assert (request.is_layout_open, request.serve["enable-expert-parallel"]) == (True, True)
    with pytest.raises(Refusal, match=r"examples/tool_chat_template_deepseekv31\.jinja"):
        request_on("8x-b300", model=str(DATA / "cases/recipe_example_template.yaml"))


def test_model_takes_a_recipes_path_and_variant(tmp_path):
    (path := tmp_path / "Heron.yaml").write_text(RECIPE)
    plain, fp8 = request_on("8x-b300", model=str(path), speculative="true"), request_on("8x-b300", model=f"{path}#fp8")
    assert [each.repo for each in plain.snapshots] == ["acme/Heron", "acme/Head"]
    assert (plain.is_layout_open, fp8.is_layout_open, fp8.name, fp8.env) == (
        True,
        False,
        "heron-fp8",
        {"A": "2"},
    )
    with pytest.raises(Refusal, match=r"Heron.yaml cannot be used.*Did you mean 'fp8'"):
        request_on("8x-b300", model=f"{path}#fp88")


@pytest.mark.parametrize(
    ("version", "speculative", "size"), [("0.26.0", "true", 2048), ("0.35.0", "true", None), ("0.26.0", "", None)]
)
def test_graph_sizes_are_scaled_for_the_draft_only_on_engines_that_need_it(version, speculative, size):
    request = request_on("8x-b300", model="minimax-m3", speculative=speculative)
    assert finalize_options(request, "tp8", version, "8x-b300").serve.get("max-cudagraph-capture-size") == size


def test_the_capture_size_covers_every_sequence_with_its_draft_tokens():
    request = request_on("8x-b300", model="minimax-m3", speculative="true", serve={"max-num-seqs": 48})
    assert finalize_options(request, "tp8", "0.26.0", "8x-b300").serve["max-cudagraph-capture-size"] == 256


@pytest.mark.parametrize(
    ("pasted", "revision"),
    [
        ("huggingface.co/acme/Heron?library=vllm", "main"),
        ("https://hf.co/acme/Heron/blob/refs%2Fpr%2F2/config.json", "refs/pr/2"),
    ],
)
def test_a_pasted_address_works_as_the_model_and_as_a_profiles_repo(tmp_path, pasted, revision):
    (path := tmp_path / "mine.yml").write_text(f"repo: {pasted}")
    for model in (pasted, str(path)):
        (snapshot,) = request_on("1x-b300", model=model).snapshots
        assert (snapshot.repo, snapshot.revision) == ("acme/Heron", revision)


@pytest.mark.parametrize(("repo", "is_trusted"), [("zai-org/GLM-5", False), ("moonshotai/Kimi-K2.5", True)])
def test_a_recipe_trusts_no_code_that_the_engine_does_without(repo, is_trusted):
    profile = to_profile(yaml.safe_load(RECIPE.replace("acme/Heron\n", f"{repo}\n")), "fp8")
    assert ("trust-remote-code" in str(profile)) is is_trusted


@pytest.mark.parametrize(
    ("written", "engine"),
    [
        ("docker_image: vllm/vllm-openai:heron", "docker://vllm/vllm-openai:heron"),
        ("docker_image: {amd: rocm/vllm, nvidia: {cu129: a/b:old, cu130: a/b:new}}", "docker://a/b:new"),
        ("install: {pip: false}", "docker://vllm/vllm-openai:latest"),
        ("", None),
    ],
)
def test_a_recipe_that_names_an_image_gives_a_profile_with_it(written, engine):
    recipe = yaml.safe_load(RECIPE.replace("  base_env:", f"  {written}\n  base_env:"))
    assert to_profile(recipe).get("engine") == engine
