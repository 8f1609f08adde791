"""Staging into a cache that the operator filled and edited."""

import os
import stat
from pathlib import Path

import huggingface_hub
import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import run_module, statuses
from support.faulty_hub import checkpoint

EDIT = b'{"patched": true}'


@pytest.fixture
def hub(faulty_hub):
    faulty_hub.files = checkpoint(1)
    return faulty_hub


@pytest.fixture
def fetch(hub, tmp_path):
    def run(dry_run=False, **where):
        wanted = snapshot.Wanted(**where or {"cache_dir": tmp_path / "hub"})
        return snapshot.ensure(Hub("a/b", hub.url, retries=0), wanted, dry_run=dry_run)

    return run


@pytest.fixture
def theirs(hub, tmp_path):
    where = {"cache_dir": tmp_path / "hub", "endpoint": hub.url}
    for name in hub.files:
        path = huggingface_hub.hf_hub_download("a/b", name, revision=hub.COMMIT, **where)
    return Path(path).parent


def holding(folder, content):
    return [path for path in folder.rglob("*") if path.is_file() and path.read_bytes() == content]


def state(folder):
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["config.json", "model-00000-of-00002.safetensors"])
@pytest.mark.parametrize("how", ["through the link", "as a file", "as a link elsewhere"])
def test_an_edit_is_moved_aside_and_check_mode_only_says_so(hub, theirs, fetch, tmp_path, name, how):
    path = theirs / name
    if how != "through the link":
        path.unlink()
    if how == "as a link elsewhere":
        path.symlink_to(os.path.relpath(tmp_path / "mine", theirs))
    path.write_bytes(EDIT)
    path.chmod(0o604)
    before = state(tmp_path)

    foreseen = fetch(dry_run=True)
    assert state(tmp_path) == before
    result = fetch()

    (kept,) = holding(tmp_path / "hub", EDIT)
    assert list(result["moved_aside"].values()) == [str(kept)]
    assert foreseen["moved_aside"].keys() == result["moved_aside"].keys()
    assert "would be moved" in foreseen["checks"][0]["detail"]
    assert f"was moved to {kept}" in result["checks"][0]["detail"]
    assert (path.read_bytes(), stat.S_IMODE(kept.stat().st_mode)) == (hub.files[name], 0o604)
    assert theirs.parent not in kept.parents
    assert set(statuses(fetch()).values()) == {"pass"}


@pytest.mark.parametrize("place", ["cache_dir", "local_dir"])
def test_each_edit_is_kept_and_only_our_own_damaged_weights_are_not(hub, fetch, tmp_path, place):
    folder = Path(fetch(**{place: tmp_path})["path"])
    shard = folder / hub.shards[0]
    for edit in (b"first", b"second"):
        (folder / "config.json").write_bytes(edit)
        shard.write_bytes(shard.read_bytes()[:-1] + b"!")
        assert len(fetch(**{place: tmp_path})["moved_aside"]) == 1
    (tmp_path / "tuned").write_bytes(b"tuned")
    (tmp_path / "tuned").replace(shard)
    fetch(**{place: tmp_path})

    assert [len(holding(tmp_path, edit)) for edit in (b"first", b"second", b"tuned")] == [1, 1, 1]
    assert shard.read_bytes() == hub.files[shard.name]


def test_an_edited_blob_of_another_commit_is_kept_and_so_is_the_operators_branch(hub, theirs, fetch, tmp_path):
    (theirs / "config.json").write_bytes(EDIT)
    fs.write(ref := theirs.parent.parent / "refs/main", hub.COMMIT, 0o664)
    hub.COMMIT = "d" * 40

    fetch()

    assert len(holding(tmp_path, EDIT)) == len(holding(tmp_path, theirs.name.encode())) == 1
    assert (ref.read_text(), stat.S_IMODE(ref.stat().st_mode)) == (hub.COMMIT, 0o664)
    hub.COMMIT = "e" * 40
    assert fetch()["moved_aside"] == {}


def test_an_edit_stays_until_its_replacement_is_there_and_a_failure_names_what_moved(hub, theirs, fetch):
    shard = theirs / hub.shards[0]
    for path in (theirs / "config.json", shard):
        path.write_bytes(EDIT)
    hub.served_instead[shard.name] = b"wrong"

    with pytest.raises(Refusal, match=r"config\.json differs from the Hub's, so .* was moved to"):
        fetch()
    assert shard.read_bytes() == EDIT


def test_the_module_warns_where_it_is(hub, theirs, tmp_path):
    (theirs / "config.json").write_bytes(EDIT)
    result = run_module("hf_snapshot", repo_id="a/b", endpoint=hub.url, cache_dir=tmp_path / "hub")
    (kept,) = holding(tmp_path, EDIT)
    assert str(kept) in str(result["warnings"])
