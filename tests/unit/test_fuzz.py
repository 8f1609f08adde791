"""Each reader takes a damaged copy of a good input, and either reads it or refuses it.

FUZZ_ROUNDS and FUZZ_SEED make the search longer, or another.
"""

import copy
import io
import json
import math
import os
import pickle
import random
import zipfile

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._base import bounded
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import source
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench import prompts
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit import weights
from ansible_collections.modelops.vllm.plugins.module_utils._spec import options
from ansible_collections.modelops.vllm.plugins.module_utils._weights import pickles, safetensors
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import manifest, selection, structure
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import profile, recipe
from ansible_collections.modelops.vllm.plugins.plugin_utils._sweep import points, results, space, text_files
from support import stored

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
SEED = os.environ.get("FUZZ_SEED", "0")

VALUES = [
    *(None, True, False, 0, -1, 1, 7, 2**63, 10**400, 0.5, 1e308, 5e-324, math.nan, math.inf),
    *("", " ", "a", "1", "-1", "--", "--a", "1k/1k", "1-4", "tp2", "a/b", "a.b", "~nobody-here/a", "//[", "(", "\0"),
    *("\ud800", "\u00b2", "\u0663", "9" * 5000, "{", "{}", '{"a": 1}', "[" * 2000, "x" * 5000),
    *([], [[]], [None], [1, "a"], [{}], {}, {"a": None}, {"a": {"b": []}}, {1: 2}),
]
PIECES = [
    *(bytes([each]) for each in b"[]{}:,\"'\\\n\t -?#|>&*!%.0\0\xff"),
    *(b"&a ", b"*a", b"<<: ", b"---\n", b"!unsafe ", b"\\U99999999", b"\\ud800", b"e999", b"9" * 70, b"\xef\xbb\xbf"),
    *(b"!!%s " % tag for tag in b"int float bool null binary timestamp set omap pairs map seq str merge".split()),
]

SERVE = {"max-model-len": 8192, "no-a": True, "b": ["c", "d"], "e": '{"f": {"g": 1}}', "e.f.h": [1], "i": {"j": 0.5}}
PROFILE = {
    "repo": "a/b",
    "revision": "main",
    "layout": "tp2",
    "serve": SERVE,
    "env": {"A": 1},
    "pins": ["a==1"],
    "speculative": {"method": "mtp"},
    "smoke": {"checks": ["fact"], "long_context_share": 0.5, "drift_limit": 0.1},
    "bench": {"lengths": ["1k/1k"], "concurrency": "1-4", "max_regression": 0.2},
    "hardware": {"b200": {"layout": "tp8-ep", "serve": {"k": None}}},
}
RECIPE = {
    "model": {
        "model_id": "a/b",
        "min_vllm_version": "0.20.0",
        "base_args": ["--a", '{"b": 1}'],
        "base_env": {"A": "1"},
    },
    "variants": {"default": {"tp": {"b200": 4}, "vram_minimum_gb": 100, "extra_args": ["--enable-expert-parallel"]}},
    "features": {
        "tool_calling": {"args": ["--chat-template", "/srv/a.jinja"], "hardware": {"h100": "unsupported"}},
        "spec_decoding": {"modes": {"mtp": {"args": ["--speculative-config", '{"method": "mtp"}']}}},
    },
    "opt_in_features": ["spec_decoding"],
    "hardware_overrides": {"blackwell": {"extra_args": ["-cc.mode=3"], "extra_env": {"B": "2"}}},
    "strategy_overrides": {"single_node_tp": {"tp": 2}},
}
SWEEP = {
    "model": "a",
    "lengths": ["1k/1k"],
    "concurrency": "1-8",
    "rounds": 2,
    "range_ratio": 0.5,
    "prompts": None,
    "serve": {"a": 1},
    "rows": [{"layouts": ["tp4"], "speculative": [False, True]}, {"tp": [2], "pp": 1, "ep": True}],
}
ROWS = [{"tp": 4, "ep": 4, "conc-start": 1, "conc-end": 4}, {"tp": 8, "dp-attn": True, "conc-list": [1]}]
ENTRY = {"a": {"model": "a/b", "scenarios": {"fixed-seq-len": [{"isl": 8, "osl": 8, "search-space": ROWS}]}}}
HEADER = {"__metadata__": {"a": "b"}, "layers.0.a": {"dtype": "U8", "shape": [2, 1], "data_offsets": [0, 2]}}
LISTING = [
    {"type": "directory", "path": "a"},
    {"type": "file", "path": "config.json", "size": 2, "oid": "a" * 40},
    {"type": "file", "path": "a/model.safetensors", "size": 9, "oid": "b" * 40, "lfs": {"oid": "c" * 64}},
]
WHEELS = [{"platform_tag": "any", "path": "../vllm-0.1.0-py3-none-any.whl"}]
RUN = stored.load("results.json")
POINT = {name: RUN["points"][0][name] for name in (*points.NUMBERS, "layout", "hardware", "speculative")}
RESULTS = {**{key: RUN[key] for key in results.COMPARED}, "points": [POINT, {**POINT, "speculative": "mtp"}]}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def with_other_parts(sample, chance):
    root = [copy.deepcopy(sample)]
    for _change in range(chance.randint(1, 3)):
        parent, key = chance.choice(list(places(root)))
        other, how = copy.deepcopy(chance.choice(VALUES)), chance.random()
        if parent is root or how < 0.75:
            parent[key] = other
        elif how < 0.9 and isinstance(parent, dict) and not isinstance(other, (dict, list)):
            parent[other] = parent.pop(key)
        else:
            del parent[key]
    return root[0]


def with_other_bytes(data, chance):
    for _change in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        at = data.find(b" ", at) + 1 if chance.random() < 0.5 else at
        data = data[:at] + chance.choice([b"", *PIECES]) + data[at + chance.choice([0, 0, 1, 1, 5]) :]
    return data


def survives(read, good, damaged):
    read(good)
    chance, refused = random.Random(SEED), 0
    for _round in range(ROUNDS):
        given = damaged(chance)
        try:
            read(given)
        except Refusal:
            refused += 1
        except Exception as error:
            raise AssertionError(f"{error!r:.200} for {bounded.abridged(ascii(given), 1500)}") from error
    return refused


def read_options(serve):
    merged = options.merge(serve if isinstance(serve, dict) else {"a": serve}, {"i.k": 1})
    return options.to_argv(merged), options.draft_of({"speculative-config": merged.get("e")})


def read_listing(items):
    return selection.select(manifest.entries("a/b", items if isinstance(items, list) else [items]), None, None)


def compare(path):
    return text_files.compared(run := results.load(str(path)), run)


@pytest.mark.parametrize(
    ("read", "sample"),
    [
        (read_options, SERVE),
        (recipe.to_profile, RECIPE),
        (lambda given: space.find(given if isinstance(given, dict) else {"rows": given}), SWEEP),
        (lambda given: space.find(given if isinstance(given, dict) else {"scenarios": given}), ENTRY),
        (read_listing, LISTING),
        (lambda given: (points.pareto(given), points.matched_pairs(given)), RESULTS["points"]),
    ],
    ids=["options", "recipe", "sweep", "inferencex", "listing", "points"],
)
def test_values(read, sample):
    assert survives(read, sample, lambda chance: with_other_parts(sample, chance))


def test_a_wheel_index(monkeypatch):
    def read(wheels):
        monkeypatch.setattr(source, "get_json", lambda url: wheels)
        return source.require_wheel("https://index.invalid", "a" * 40, [""])

    assert survives(read, WHEELS, lambda chance: with_other_parts(WHEELS, chance))


def as_yaml(value):
    return yaml.safe_dump(value, sort_keys=False)


@pytest.mark.parametrize(
    ("read", "sample", "write"),
    [
        (profile.read, PROFILE, as_yaml),
        (profile.read, RECIPE, as_yaml),
        (lambda path: space.find(str(path)), SWEEP, as_yaml),
        (lambda path: space.find(str(path)), ENTRY, as_yaml),
        (compare, RESULTS, json.dumps),
        (prompts.read, {"prompt": "a b"}, json.dumps),
        (lambda path: weights.tally([safetensors.parse("a", path.read_bytes())], 2), HEADER, json.dumps),
        (
            lambda path: (structure.weight_map(path.parent, path.name), safetensors.read_index(path)),
            {"metadata": {}, "weight_map": {"a": "b", "c": "./d"}},
            json.dumps,
        ),
    ],
    ids=["profile", "recipe", "sweep", "inferencex", "results", "prompts", "header", "index"],
)
def test_files(tmp_path, read, sample, write):
    path, good = tmp_path / "given.json", write(sample).encode()

    def damaged(chance):
        is_of_bytes = chance.random() < 0.5
        return with_other_bytes(good, chance) if is_of_bytes else write(with_other_parts(sample, chance)).encode()

    assert survives(lambda data: (path.write_bytes(data), read(path)), good, damaged)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_pickles(tmp_path, method):
    listing, path, found = pickle.dumps({"a": 1.5, "b": [2]}, 2), tmp_path / "a.bin", []

    def archive(data):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as file:
            file.writestr(zipfile.ZipInfo("a/data.pkl"), data, method)
        return packed.getvalue()

    def damaged(chance):
        data = bytearray(archive(with_other_bytes(listing, chance) if chance.random() < 0.5 else listing))
        data[chance.randrange(len(data))] ^= chance.choice([0, 1, 128, 255])
        return data

    survives(lambda data: (path.write_bytes(data), found.append(pickles.words(path))), archive(listing), damaged)
    assert found[0] == {"a", "b"}
    assert None in found


def test_the_bounded_reader_agrees_with_json():
    good, chance = json.dumps([SERVE, '\\"[{,', "\\"]).encode(), random.Random(SEED)
    for _round in range(ROUNDS):
        text = with_other_bytes(good, chance).decode(errors="replace").lstrip("\ufeff")
        try:
            expected = json.loads(text)
        except ValueError:
            with pytest.raises(bounded.Unreadable):
                bounded.parse_json("It", text)
        else:
            if "9" * 65 not in text and "e999" not in text:
                assert bounded.parse_json("It", text, bounded.Limits(values=40, depth=6)) == expected
