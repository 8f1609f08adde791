"""Input past a limit is refused under a cap on memory, and the largest real input passes."""

import json
import resource
import zipfile
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import secrets
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench import prompts
from ansible_collections.modelops.vllm.plugins.module_utils._spec import options
from ansible_collections.modelops.vllm.plugins.module_utils._weights import pickles, safetensors
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import structure
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import profile, recipe
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.settings import Settings
from ansible_collections.modelops.vllm.plugins.plugin_utils._sweep import results, space, text_files
from support import stored
from support.faulty_hub import INDEX

DEEP = '{"a":' * 1000 + "1" + "}" * 1000
MANY = list(range(1, 5001))
ANCHORS = "[&a0 [x,x]" + "".join(f", &a{n} [{','.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 10)) + "]"


@pytest.fixture(autouse=True)
def _capped():
    """A gigabyte beyond what the test run has taken so far."""
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = min(each for each in (taken + (1 << 30), *before) if each != resource.RLIM_INFINITY)
    resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def refusal(call, *arguments):
    with pytest.raises(Refusal) as caught:
        call(*arguments)
    assert caught.value.remedy
    assert len(str(caught.value)) < 2000
    return str(caught.value)


def nested(levels, width=1):
    value = "x"
    for _level in range(levels):
        value = [value] * width
    return value


def said_only(value):
    return value if isinstance(value, str) and len(value) < 50 else ""


@pytest.mark.parametrize(
    ("serve", "said"),
    [
        ({".".join("a" * 1000): 1}, "more than 20 parts"),
        ({"compilation-config": DEEP}, "more than 40 levels"),
        ({"lora-modules": ["a=b", "[" * 1000]}, "more than 40 levels"),
        ({"hf-overrides": '{"a": %s}' % ("9" * 5000)}, "more than 64 digits"),
        ({"seed": 10**400}, "more than 64 digits"),
        ({"a": nested(1000)}, "more than 40 levels"),
        ({".".join("a" * 20): nested(30)}, "more than 40 levels"),
        ({"a": nested(12, 9)}, "more than 20,000 values"),
        ({"a": ["x" * 100_000] * 11}, "1 MiB of text"),
        ({f"a.{number}": 1 for number in MANY}, "more than 1,000 options"),
    ],
    ids=said_only,
)
def test_options(serve, said):
    assert said in refusal(options.merge, serve)
    assert said in refusal(Settings.parse, {"serve": serve})


def test_a_template_is_not_taken_for_json():
    serve = {"chat-template": "[INST]" + """{{ '{"name": "' + name }}""" * 100}
    assert options.merge(serve) == serve


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"? {ANCHORS}\n: 1", "a key is a list"),
        (f"description: {ANCHORS}", "more than 20000 values"),
        (f"description: [&t {'x' * 100_000}{', *t' * 11}]", "1 MiB of text"),
        (f"description: [&t {'x' * 100_000}{', {*t : 1}' * 11}]", "1 MiB of text"),
        ("description: &a {<<: *a}", "20 levels"),
        ("description: " + "[" * 100_000, "20 levels"),
        ("serve: {seed: %s}" % ("9" * 5000), "Line 2 has a number of more than 64 digits"),
        ("serve: {seed: !!bool maybe}", "does not fit its tag"),
        ("layout: tp" + "9" * 5000, "is not a layout"),
        (f"? {'x' * 100_000}\n: 1", "is not a known key"),
        (f"bench: {{lengths: '{'/1,'.join(map(str, MANY))}/1', concurrency: '1-16384'}}", "10,000 points"),
    ],
    ids=said_only,
)
def test_profiles(tmp_path, text, said):
    (path := tmp_path / "a.yml").write_text(f"repo: a/b\n{text}\n")
    assert said in refusal(profile.read, path)


@pytest.mark.parametrize(
    ("arguments", "said"), [(["--hf-overrides", DEEP], "40 levels"), (nested(12, 9), "20,000 values")], ids=said_only
)
def test_recipes(arguments, said):
    assert said in refusal(recipe.to_profile, {"model": {"model_id": "a/b", "base_args": arguments}})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("```yaml\nrepo: a/b\n```", "backticks"),
        ("repo:\xa0a/b\nlayout: tp2", "no-break space"),
        ("repo: a/b\nserve:\n\ta: 1", "not with tabs"),
    ],
)
def test_what_a_pasted_profile_brings_along_is_named(tmp_path, text, said):
    (path := tmp_path / "a.yml").write_text(text, encoding="utf-8")
    assert said in refusal(profile.read, path)


def test_a_secret_is_found_behind_a_megabyte_of_addresses():
    text = "://a:" * 200_000 + " https://me:pass/word@host https://host/a?token=abc"
    assert [secret for _name, secret in secrets.find(text)] == ["me:pass/word", "token=abc"]


@pytest.mark.parametrize(
    "changes",
    [
        {"lengths": [f"{number}/1" for number in MANY], "concurrency": MANY},
        {"tp": MANY, "pp": MANY},
        {"tp": MANY, "pp": MANY, "lengths": []},
        {"concurrency": MANY, "rows": [{}] * 5000},
        {"lengths": "1/1," * 100_000},
    ],
    ids=["points", "layouts", "no lengths", "rows", "repeats"],
)
def test_sweeps(changes):
    assert "up to 10000 points" in refusal(space.find, {"tp": 1, "lengths": "1/1", "concurrency": 1, **changes})


def test_the_largest_sweep():
    (shapes,) = space.find({"tp": 1, "lengths": "1/1, 2/2", "concurrency": MANY}).arms.values()
    assert len(shapes) == 10_000


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda run: {"format": 1, "points": run["points"]}, "it lacks finished"),
        (lambda run: {**run, "hosts": {"a": {"cards": [7]}}}, "hosts.a.cards[0] is 7"),
        (lambda run: {**run, "points": [{**run["points"][0], "concurrency": None}]}, "concurrency is None"),
        (lambda run: {**run, "points": [{**run["points"][0], "tp": 10**400}]}, "64 digits"),
        (lambda run: {**run, "points": run["points"][:1] * 300}, "more than 50,000 pairs"),
        (lambda run: [], "it is []"),
    ],
    ids=said_only,
)
def test_results(tmp_path, change, said):
    (tmp_path / results.FILE).write_text(json.dumps(change(stored.load("results.json"))))
    assert said in refusal(lambda: text_files.compared(*[results.load(str(tmp_path))] * 2))


@pytest.mark.parametrize(
    ("name", "piece", "count", "said"),
    [
        ("a.txt", "\n", 1_000_001, "1,000,000 lines"),
        ("a.txt", "x", 17 << 20, "longer than 16 MiB"),
        ("a.jsonl", "[", 1000, "more than 40 levels"),
        ("a.jsonl", '{"prompt": "a",}', 1, "is not JSON: "),
        ("a.jsonl", '{"prompt": ""}', 1, 'its prompt is ""'),
        ("a.json", '[{"prompt": "a"}]', 1, "it is not one object"),
    ],
)
def test_prompts(tmp_path, name, piece, count, said):
    (tmp_path / name).write_text(piece * count)
    assert said in refusal(prompts.read, tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_prompts_as_windows_saves_them(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes("caf\u00e9\r\n\r\ntwo\r\n".encode(encoding))
    assert prompts.read(path) == ["caf\u00e9", "two"]


def test_a_header_or_an_index_of_empty_lists(tmp_path):
    text = b'{"weight_map":[' + b"[[]]," * 4_000_000 + b"[]]}"
    (tmp_path / INDEX).write_bytes(text)
    assert "more than 2,000,000 values" in refusal(structure.weight_map, tmp_path, INDEX)
    assert "more than 3,000,000 values" in refusal(safetensors.parse, "a", text)
    assert "at most 64 MiB" in refusal(safetensors.header_length, "a", (90_000_000).to_bytes(8, "little"))


def test_the_shards_of_a_checkpoint_count_together():
    header = {"x" * (1 << 20): {}}
    assert "128 MiB of names" in refusal(list, safetensors.together([header] * 129))


def test_an_index_of_300000_tensors(tmp_path):
    tensors = {
        f"language_model.model.layers.{number // 3000}.mlp.experts.{number % 3000}.down_proj.weight_scale_inv": (
            f"model-{number // 3000:05}-of-00100.safetensors"
        )
        for number in range(300_000)
    }
    (tmp_path / INDEX).write_text(json.dumps({"metadata": {"total_size": 10**12}, "weight_map": tensors}))
    assert structure.weight_map(tmp_path, INDEX) == tensors


def test_a_pickle_that_unpacks_to_too_much(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.bin", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/data.pkl", b"N" * (9 << 20))
    assert "larger than 8 MiB" in refusal(pickles.words, tmp_path / "a.bin")
