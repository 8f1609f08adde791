"""What counts as a whole snapshot. The real huggingface_hub, against a local Hub and the real one."""

import hashlib
import json
import os
from pathlib import Path

import huggingface_hub
import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs, web
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._service.supplies import Supplies
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import FakeHub, builders, run_module, serving, statuses
from support.faulty_hub import INDEX, checkpoint, safetensors

TOKEN = "hf_x1y2"
UNUSED = ["README.md", "onnx/model.onnx", "pytorch_model.bin", "consolidated.safetensors", "model-1-of-9.safetensors"]


@pytest.fixture
def hub(faulty_hub):
    return faulty_hub


@pytest.fixture(params=["cache_dir", "local_dir"])
def place(request, tmp_path):
    return {request.param: tmp_path}


@pytest.fixture
def fetch(hub, tmp_path):
    def run(url=hub.url, dry_run=False, **wanted):
        hub.downloads.clear()
        where = {} if "local_dir" in wanted else {"cache_dir": tmp_path}
        client = Hub("a/b", url, TOKEN, retries=0)
        return snapshot.ensure(client, snapshot.Wanted(**{**where, **wanted}), dry_run=dry_run)

    return run


@pytest.fixture
def down():
    with serving(lambda request: (503, b"")) as url:
        yield url


def content(result):
    folder = Path(result["path"])
    files = [path for path in folder.rglob("*") if path.is_file() and ".cache" not in path.relative_to(folder).parts]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_125_shards_are_whole_and_each_kind_of_damage_is_found_and_alone_fetched_again(hub, place, fetch, tmp_path):
    needed = checkpoint(125)
    hub.files = {**needed, **dict.fromkeys(UNUSED, b"x")}
    assert fetch(dry_run=True, **place)["changed"]
    assert (list(tmp_path.iterdir()), hub.downloads) == ([], [])

    first = run_module("hf_snapshot", repo_id="a/b", endpoint=hub.url, token=TOKEN, **place)

    assert (first["changed"], first["commit"], sorted(hub.downloads)) == (True, hub.COMMIT, sorted(needed))
    assert statuses(first) == {"files": "pass", "shards": "pass", "headers": "pass"}
    assert "All 125 shards" in first["checks"][1]["detail"]
    assert hub.tokens == {f"Bearer {TOKEN}"}
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not fetch(**place)["changed"]

    gone, pointer, cut, wrong = (Path(first["path"], hub.shards[n]) for n in (0, 49, 50, 124))
    gone.resolve().unlink()
    pointer.write_text("version https://git-lfs.github.com/spec/v1\n")
    os.truncate(cut, 20)
    before = wrong.stat()
    wrong.write_bytes(wrong.read_bytes()[:-1] + b"!")
    os.utime(wrong, ns=(before.st_atime_ns, before.st_mtime_ns))

    repaired = fetch(**place)

    faults = {gone.name: "missing", pointer.name: "an LFS pointer", cut.name: "cut short", wrong.name: "wrong bytes"}
    assert (repaired["faults"], sorted(hub.downloads)) == (faults, sorted(faults))
    assert content(repaired) == needed


def test_auto_hashes_once_even_across_commits_and_full_hashes_again(hub, fetch, monkeypatch):
    fetch()
    hashed, digest = [], fs.digest
    monkeypatch.setattr(fs, "digest", lambda path, *more: hashed.append(path) or digest(path, *more))

    hub.COMMIT = "d" * 40
    assert content(fetch()) == hub.files
    assert (fetch()["changed"], hashed, hub.downloads) == (False, [], [])
    assert (fetch(rehash=True)["changed"], len(hashed)) == (False, len(hub.files))


def test_the_librarys_cache_is_reused_and_it_can_read_ours(hub, fetch, tmp_path):
    theirs = {"repo_id": "a/b", "cache_dir": tmp_path, "endpoint": hub.url}
    huggingface_hub.hf_hub_download(filename=hub.shards[0], revision=hub.COMMIT, **theirs)

    result = fetch()

    assert sorted(hub.downloads) == sorted(set(hub.files) - {hub.shards[0]})
    assert huggingface_hub.snapshot_download(local_files_only=True, **theirs) == result["path"]
    assert huggingface_hub.scan_cache_dir(tmp_path).warnings == []


def test_without_the_hub_only_a_stored_manifest_verifies(hub, place, fetch, down, tmp_path):
    folder = Path(fetch(**place)["path"])

    assert set(statuses(fetch(down, revision=hub.COMMIT, rehash=True, **place)).values()) == {"pass"}
    by_name = fetch(down, **place)
    assert (by_name["commit"], by_name["changed"], statuses(by_name)["revision"]) == (hub.COMMIT, False, "warn")

    os.truncate(folder / hub.shards[0], 9)
    with pytest.raises(Refusal, match=r"stopped at .* answered 503"):
        fetch(down, revision=hub.COMMIT, **place)
    fetch(**place)
    next(tmp_path.rglob(f"{hub.COMMIT}.json")).write_text("{ damaged")
    for revision in ("main", hub.COMMIT):
        with pytest.raises(Refusal, match="nothing can be verified"):
            fetch(down, revision=revision, **place)


def test_a_release_cannot_start_on_a_damaged_model_or_draft(hub, fetch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/vllm").touch()
    snapshots = [fetch(), fetch(cache_dir=tmp_path / "drafts")]
    both = tuple(builders.weights(commit=hub.COMMIT, path=each["path"])[0] for each in snapshots)
    release = builders.release(engine=builders.engine(tmp_path), snapshots=both)
    touched, damaged = (Path(each["path"], hub.shards[1]) for each in snapshots)
    touched.touch()
    assert Supplies().missing(release) == []

    damaged.write_bytes(damaged.read_bytes()[:-1] + b"!")

    assert Supplies().missing(release) == [
        f"{damaged.parent} differs from its manifest in {damaged.name} (wrong bytes)"
    ]
    touched.with_name("consolidated.safetensors").touch()
    assert "consolidated.safetensors, which vLLM would load" in Supplies().missing(release)[0]


def test_a_plain_folder_loses_the_last_commits_files_and_keeps_anyone_elses(hub, fetch, tmp_path):
    fetch(local_dir=tmp_path)
    (tmp_path / "mine.safetensors").write_bytes(b"mine")
    hub.COMMIT = "d" * 40
    hub.files = {
        "config.json": b"{}",
        "sub/twin.json": b"{}",
        "empty.py": b"",
        "model.safetensors": safetensors("a", b""),
    }
    hub.files["twin.json"] = b"{}"

    result = fetch(local_dir=tmp_path)

    assert content(result) == {**hub.files, "mine.safetensors": b"mine"}
    assert (statuses(result)["strays"], result["moved_aside"]) == ("fail", {})


def test_a_shard_that_the_index_names_and_the_commit_lacks_fails_before_the_weights(hub, tmp_path):
    del hub.files[absent := hub.shards[1]]
    result = run_module("hf_snapshot", repo_id="a/b", endpoint=hub.url, cache_dir=tmp_path)
    assert (result["failed"], result["commit"], hub.downloads) == (True, hub.COMMIT, [INDEX])
    assert f"not there: {absent}" in result["msg"]


@pytest.mark.parametrize(
    ("name", "uploaded", "found", "said"),
    [
        ("model-00001-of-00004.safetensors", safetensors("layer.1", b"1234")[:-1], ("headers", "fail"), "describes"),
        ("model-00001-of-00004.safetensors", b"version https://git-lfs", ("headers", "fail"), "does not begin"),
        ("x.safetensors", safetensors("a", b"1234").replace(b"[0, 4]", b"[1, 4]"), ("headers", "fail"), "gap"),
        ("model-00001-of-00004.safetensors", safetensors("other", b"1"), ("headers", "fail"), "holds: layer.1"),
        (INDEX, b"[]", ("shards", "fail"), "no readable weight_map"),
    ],
    ids=["cut", "pointer", "gap", "lost tensor", "index"],
)
def test_a_faulty_upload_is_found_each_time_though_its_hashes_match(hub, fetch, name, uploaded, found, said):
    hub.files[name] = uploaded
    for result in (fetch(), fetch()):
        assert (result["checks"][-1]["name"], result["checks"][-1]["status"]) == found
        assert said in result["checks"][-1]["detail"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"size": 10**17}, "must be fetched and"),
        *(({"path": path}, "outside the repository") for path in ("../../out", "/out", "a/../../out", "..\\out", "")),
        ({"path": ".cache/modelops-vllm/ledger.json"}, "outside the repository"),
        ({"lfs": {"oid": "../../out"}}, "cannot be read"),
        ({"lfs": {"oid": "*" * 64}}, "it is gated"),
    ],
    ids=str,
)
def test_a_listing_too_large_or_out_of_bounds_is_refused_before_the_first_byte(hub, fetch, change, said):
    entry = hub.entry
    hub.entry = lambda name: {**entry(name), **change}
    with pytest.raises(Refusal, match=said):
        fetch()
    assert hub.downloads == []


def test_room_is_kept_for_a_draft_but_a_whole_snapshot_needs_none(hub, fetch):
    with pytest.raises(Refusal, match="more must stay free"):
        fetch(spare_bytes=10**17)
    assert fetch(dry_run=True)["missing_bytes"] == sum(map(len, hub.files.values()))
    fetch()
    assert not fetch(spare_bytes=10**17)["changed"]


def test_the_token_stays_with_the_mirror_when_a_page_or_a_download_points_elsewhere(hub, fetch):
    hub.files, seen = checkpoint(51), []
    with serving(lambda request: seen.append((request.route, request.headers["Authorization"])) or b"{}") as elsewhere:
        hub.next_pages_at = elsewhere
        hub.faults["config.json"] = [(302, b"", {"Location": f"{elsewhere}/stored"})]
        assert content(fetch(allow=["config.json"])) == {"config.json": b"{}"}
    assert seen == [("/stored", None)]


@pytest.mark.parametrize("refused", ["/revision/", "/tree/", "/resolve/"])
@pytest.mark.parametrize(
    ("status", "code", "said"),
    [
        (401, "", "401 .* does not exist, or it needs a valid token"),
        (401, "GatedRepo", "401 .* gated, and no valid token"),
        (403, "GatedRepo", "403 .* terms"),
        (404, "RepoNotFound", "404.* no repository"),
        (404, "RevisionNotFound", "no revision"),
    ],
)
def test_each_refusal_of_the_hub_has_its_own_message_and_is_not_retried(hub, fetch, refused, status, code, said):
    def refuse(request):
        return (status, b"", {"X-Error-Code": code}) if refused in request.route else hub(request)

    with serving(refuse) as url, pytest.raises(Refusal, match=said) as caught:
        fetch(url)
    assert not isinstance(caught.value, web.Setback)
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize(
    ("given", "said"),
    [({"token": "hf_a\ns3cr3t"}, "no token has"), ({"endpoint": "http://me:s3cr3t@127.0.0.1"}, "a login")],
)
def test_a_malformed_secret_is_not_quoted(hub, tmp_path, given, said):
    arguments = {"repo_id": "a/b", "revision": FakeHub.COMMIT, "endpoint": hub.url, "cache_dir": tmp_path, **given}
    message = run_module("hf_snapshot", **arguments)["msg"]
    assert said in message
    assert "s3cr3t" not in message


@pytest.mark.long  # it needs the network
def test_a_small_model_from_the_real_hub(tmp_path):
    repo = "HuggingFaceTB/SmolLM2-135M-Instruct"
    first = run_module("hf_snapshot", repo_id=repo, cache_dir=tmp_path)

    assert statuses(first) == {"files": "pass", "headers": "pass"}, first
    assert not any(name.startswith(("onnx/", "runs/")) or name.endswith((".md", ".bin")) for name in first["fetched"])
    weights = Path(first["path"], "model.safetensors").resolve()
    assert hashlib.sha256(weights.read_bytes()).hexdigest() == weights.name

    config = Path(first["path"], "config.json")
    config.write_bytes(config.read_bytes().replace(b"llama", b"camel"))
    assert snapshot.ensure(Hub(repo), snapshot.Wanted(cache_dir=tmp_path))["faults"] == {"config.json": "wrong bytes"}
    assert json.loads(config.read_bytes())["model_type"] == "llama"
    weights.unlink()
