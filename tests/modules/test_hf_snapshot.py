"""The real huggingface_hub, against a local Hub."""

import json
from pathlib import Path

import pytest
from support import FakeHub, run_module, serving, statuses

SHARDS = ["model-00000-of-00003.safetensors", "model-00001-of-00003.safetensors"]
INDEX = json.dumps({"weight_map": dict(zip("ab", SHARDS))}).encode()
NEEDED = {"config.json": b"{}", "model.safetensors.index.json": INDEX, SHARDS[0]: b"0" * 999, SHARDS[1]: b"1" * 999}


@pytest.fixture
def hub():
    hub = FakeHub({**NEEDED, "README.md": b"hi", "onnx/model.onnx": b"x", "pytorch_model.bin": b"x"})
    with serving(hub) as hub.url:
        yield hub


@pytest.fixture(params=["cache_dir", "local_dir"])
def fetch(request, hub, tmp_path):
    return lambda **more: run_module(
        "hf_snapshot", **{"repo_id": "a/b", "endpoint": hub.url, request.param: tmp_path, **more}
    )


def test_it_fetches_what_vllm_needs_once_and_repairs_only_what_is_damaged(hub, fetch, tmp_path):
    assert fetch(check_mode=True)["changed"]
    assert list(tmp_path.iterdir()) == []

    first = fetch()
    assert (first["changed"], first["commit"], sorted(hub.downloads)) == (True, hub.COMMIT, sorted(NEEDED))
    assert statuses(first) == {"files": "pass", "shards": "pass"}

    offline = fetch(revision=hub.COMMIT, endpoint="http://127.0.0.1:9", verify="full")
    assert (offline["changed"], statuses(offline)["files"]) == (False, "pass")

    folder = Path(first["path"])
    (folder / SHARDS[0]).write_bytes(b"x" * 999)
    (folder / "config.json").resolve().unlink()
    hub.downloads.clear()
    assert fetch()["fetched"] == sorted(hub.downloads) == ["config.json", SHARDS[0]]
    assert {name: (folder / name).read_bytes() for name in NEEDED} == NEEDED


def test_wrong_bytes_from_the_hub_fail(hub, fetch):
    hub.served_instead[SHARDS[1]] = b"x" * 999
    assert f"differ from the Hub's listing: {SHARDS[1]}" in fetch()["msg"]


def test_a_shard_that_the_index_names_and_the_commit_lacks_fails(hub, tmp_path):
    del hub.files[SHARDS[1]]
    result = run_module("hf_snapshot", repo_id="a/b", endpoint=hub.url, cache_dir=tmp_path)
    assert (result["failed"], statuses(result)["shards"], result["commit"]) == (True, "fail", hub.COMMIT)


@pytest.mark.parametrize(
    ("change", "said"),
    [({"size": 10**17}, "must be fetched and"), ({"path": "../../escape"}, "outside the repository")],
)
def test_a_listing_too_large_or_out_of_bounds_is_refused_before_the_first_byte(hub, tmp_path, change, said):
    entry = hub.entry
    hub.entry = lambda name: {**entry(name), **change}
    assert said in run_module("hf_snapshot", repo_id="a/b", endpoint=hub.url, cache_dir=tmp_path)["msg"]
    assert hub.downloads == []


@pytest.mark.parametrize("revision", ["main", FakeHub.COMMIT])
@pytest.mark.parametrize(
    ("status", "code", "said"),
    [
        (401, "", "valid token"),
        (403, "GatedRepo", "terms"),
        (404, "RepoNotFound", "no repository"),
        (404, "RevisionNotFound", "no revision"),
    ],
)
def test_each_refusal_of_the_hub_has_its_own_message(tmp_path, revision, status, code, said):
    seen = []

    def refuse(request):
        seen.append(request.headers["Authorization"])
        return status, b"", {"X-Error-Code": code}

    with serving(refuse) as url:
        result = run_module(
            "hf_snapshot", repo_id="a/b", revision=revision, endpoint=url, cache_dir=tmp_path, token="hf_x1y2"
        )
    assert said in result["msg"]
    assert "Bearer hf_x1y2" in seen
    assert "hf_x1y2" not in json.dumps(result)
