import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.plugin_utils._recipe import to_profile
from ansible_collections.modelops.vllm.plugins.plugin_utils._request import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._settle import settled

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
    host = {"gpus": Hardware.parse(hardware).gpus, "record": {"current": None, "history": []}}
    return Wishes(wishes).request(host)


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


def test_model_takes_a_recipes_path_and_variant(tmp_path):
    (path := tmp_path / "Heron.yaml").write_text(RECIPE)
    plain, fp8 = request_on("8x-b300", model=str(path), speculative="true"), request_on("8x-b300", model=f"{path}#fp8")
    assert [each["repo"] for each in plain["snapshots"]] == ["acme/Heron", "acme/Head"]
    assert (plain["is_layout_open"], fp8["is_layout_open"], fp8["name"], fp8["env"]) == (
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
    assert settled(request, "tp8", version, "8x-b300")["serve"].get("max-cudagraph-capture-size") == size


def test_the_capture_size_covers_every_sequence_with_its_draft_tokens():
    request = request_on("8x-b300", model="minimax-m3", speculative="true", serve={"max-num-seqs": 48})
    assert settled(request, "tp8", "0.26.0", "8x-b300")["serve"]["max-cudagraph-capture-size"] == 256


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
        (snapshot,) = request_on("1x-b300", model=model)["snapshots"]
        assert (snapshot["repo"], snapshot["revision"]) == ("acme/Heron", revision)
