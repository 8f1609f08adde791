"""From a profile, a run's variables and a host's record to what the host should serve."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.repository import is_commit
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import catalog
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import builders

COMMIT = "a" * 40


def host(card=None, count=8, current=None):
    return builders.observed(gpus=[{"card": card}] * count if card else []), builders.record(current)


@pytest.fixture
def request_for(tmp_path):
    def make(text, on=None, **wishes):
        (tmp_path / "mine.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Wishes({"model": str(tmp_path / "mine.yml"), **wishes}).spec(*(on or host()))

    return make


@pytest.mark.parametrize("name", catalog.entries())
@pytest.mark.parametrize("card", ["rtx-pro-6000", "b200", "b300"])
def test_every_catalog_profile_serves_as_default_on_every_card(name, card):
    assert Wishes({"model": name}).spec(*host(card)).serve["served-model-name"][::2] == [name, "default"]


def test_minimax_on_rtx_pro_6000():
    request = Wishes({"model": "MiniMax-M2.5"}).spec(*host("rtx-pro-6000"))
    wanted = {"tensor-parallel-size": 4, "gpu-memory-utilization": 0.95, "max-num-seqs": 256, "max-model-len": 131072}
    assert wanted.items() <= request.serve.items()
    assert (request.layout, request.engine.source) == ("tp4", "nightly")


def test_precedence_is_profile_card_inventory_command_line(request_for):
    profile = "repo: a/b\nlayout: tp1\nserve: {a: 1, b: 1, c: 1, d: 1}\n"
    profile += "hardware: {b200: {layout: tp2, serve: {b: 2, c: 2, d: 2}}}"
    request = request_for(profile, host("b200"), serve={"c": 3, "d": 3}, extra_serve={"--d": 4}, layout="")
    assert [request.serve[name] for name in "abcd"] == [1, 2, 3, 4]
    assert request.layout == "tp2"
    assert request_for(profile, host("b200"), layout="2xtp4").layout == "2xtp4"


@pytest.mark.parametrize("empty", ["", None])
def test_an_empty_gate_setting_leaves_the_profiles_in_force(request_for, empty):
    profile = "repo: a/b\nbench: {min_tok_s_user: 50}\nsmoke: {drift_limit: 0.01}"
    request = request_for(profile, bench={"min_tok_s_user": empty, "concurrency": empty}, smoke={"drift_limit": empty})
    assert (request.bench["min_tok_s_user"], request.bench["concurrency"]) == (50, [1, 8])
    assert request.smoke["drift_limit"] == 0.01


@pytest.mark.parametrize("model", ["smollm2-135m", "smollm2-360m"])
def test_the_labs_models_follow_no_branch(model):
    assert is_commit(Wishes({"model": model}).spec(*host()).snapshots[0].revision)


def test_values_stay_as_written(request_for):
    text = "repo: a/b\nrevision: 0123456\nenv: {A: 1.10, B: true}\n"
    text += "serve:\n  a: 1.10\n  b: off\n  c: '{{ x }}'\n  d: {e: 1e-5}\n  f: 2026-01-02\n"
    request = request_for(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert [request.serve[name] for name in "abcdf"] == ["1.10", "off", "{{ x }}", {"e": 0.00001}, "2026-01-02"]
    assert (request.snapshots[0].revision, request.env) == ("0123456", {"A": "1.10", "B": "1"})


@pytest.mark.parametrize("model", ["Qwen/Qwen3-8B", "https://huggingface.co/Qwen/Qwen3-8B/"])
def test_a_hub_id_needs_no_profile(model):
    request = Wishes({"model": model}).spec(*host())
    assert (request.name, request.snapshots[0].repo) == ("qwen3-8b", "Qwen/Qwen3-8B")


def test_pins_are_overridden_package_by_package(request_for):
    profile = "repo: a/b\npins: [transformers>=5.20, Some_Kernel==1]\nhardware: {b200: {pins: [some-kernel==2, x]}}"
    assert request_for(profile, host("b200"), pins=["x<3"]).engine.pins == [
        "some-kernel==2",
        "transformers>=5.20",
        "x<3",
    ]
    with pytest.raises(Refusal, match="pins must be a list"):
        request_for("repo: a/b\npins: transformers")


def test_unset_keeps_the_hosts_engine_and_commit_until_something_asks_for_another(request_for):
    release = builders.release(engine=builders.engine("/opt/e"), snapshots=builders.weights("a/b", COMMIT))
    serving = host(current=builders.deployment(release))

    def chosen(profile="repo: a/b", **wishes):
        request = request_for(profile, serving, **wishes)
        return request.engine.source, request.snapshots[0].revision

    assert chosen(engine="", revision="") == ("/opt/e", COMMIT)
    assert chosen(engine="nightly", revision="main") == ("nightly", "main")
    assert chosen("repo: a/b\nrevision: v2") == ("/opt/e", "v2")
    assert chosen("repo: a/other") == ("/opt/e", "main")


def test_speculation_is_opt_in_and_its_draft_is_a_second_snapshot(request_for):
    profile = "repo: a/b\nspeculative: {method: eagle3, model: a/draft, revision: v1}"
    assert "speculative-config" not in request_for(profile).serve
    request = request_for(profile, speculative="true")
    assert request.serve["speculative-config"] == {"method": "eagle3", "model": "a/draft"}
    assert [(each.repo, each.revision) for each in request.snapshots] == [("a/b", "main"), ("a/draft", "v1")]
    always = "repo: a/b\nserve: {speculative-config: {method: ngram}}"
    assert "speculative-config" not in request_for(always, speculative=False).serve


BOMB = "repo: a/b\nserve:\n  a0: &a0 [x]\n" + "".join(f"  a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 10))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "not a mapping"),
        ("serve: {}", "no repo"),
        ("repo: ../../etc", "Its repo is"),
        ("repo: a/b\nserve: [\n", "not valid YAML at line 3"),
        ("repo: a/b\nrepo: c/d", "'repo' is there twice"),
        ("repo: a/b\nserv: {}", "Did you mean 'serve'"),
        ("repo: a/b\nserve: --fast", "serve must be a mapping"),
        ("repo: a/b\nhardware: {b-200: {}}", "Did you mean 'b200'"),
        ("repo: a/b\nhardware: {b200: {layout: four}}", "hardware.b200: 'four' is not a layout"),
        ("repo: a/b\nserve: {port: 1}", "vllm_gateway_port"),
        ("repo: a/b\nserve: {api_key: x}", "vllm_gateway_api_key"),
        ("repo: a/b\nenv: {HF_TOKEN: x}", "vllm_model_token"),
        ('repo: a/b\nserve: {a: "\\0"}', "NUL"),
        ('repo: a/b\nenv: {A: "\\uFFFF"}', "cannot pass on"),
        ("repo: a/b\nsmoke: {checks: [facts]}", "Did you mean 'fact'"),
        ("repo: a/b\nbench: {concurrency: [0]}", "above zero"),
        ("repo: a/b\nbench: {input_len: long}", "input_len"),
        (b"repo: \xff", "UTF-8"),
        pytest.param(BOMB, "aliases", id="alias bomb"),
        pytest.param("a: " + "[" * 5000, "20 levels", id="deep"),
    ],
)
def test_a_broken_profile_is_refused_by_file_and_cause(request_for, text, said):
    with pytest.raises(Refusal, match=rf"mine\.yml.*{said}"):
        request_for(text)


@pytest.mark.parametrize(
    ("wishes", "said"),
    [
        ({"model": ""}, "No model was named.*minimax-m2.5, .*minimax-m3"),
        ({"model": "minimax-m25"}, "Did you mean 'minimax-m2.5'.*smollm2-360m"),
        ({"model": "nowhere.yml"}, "no profile at"),
        ({"engine": "abc1234"}, "all 40 characters"),
        ({"engine": "https://me:secret@example.com/vllm-1-py3-none-any.whl"}, "^(?!.*secret).*holds a login"),
        ({"speculative": "perhaps"}, "true, false or auto"),
        ({"speculative": True}, "does not say how"),
        ({"serve": {"tensor-parallel-size": 8}}, "contradicts"),
    ],
)
def test_bad_variables_are_refused(wishes, said):
    with pytest.raises(Refusal, match=said):
        Wishes({"model": "minimax-m2.5", **wishes}).spec(*host("b200"))


def test_a_profiles_suffix_may_be_in_capitals(tmp_path):
    (tmp_path / "Mine.YML").write_text("repo: a/b")
    assert catalog.find(str(tmp_path / "Mine.YML")).repo == catalog.find("mine", [str(tmp_path)]).repo == "a/b"
