"""Pruning engines and snapshots that were really installed and fetched."""

import shutil
import socket
from pathlib import Path

import huggingface_hub
import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent.prune import prune
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._host.lease import TOKEN_VARIABLE
from ansible_collections.modelops.vllm.plugins.module_utils._service import unit_text
from ansible_collections.modelops.vllm.plugins.module_utils._switch import jobs
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import builders, still_host
from support.faulty_hub import checkpoint
from support.wheel_index import OLD

pytestmark = pytest.mark.usefixtures("host_paths")
STORE = still_host.store()


@pytest.fixture
def fetch(faulty_hub, tmp_path):
    """Commit number N. All of them share their config and their index."""

    def run(number, **options):
        faulty_hub.COMMIT, faulty_hub.files = str(number) * 40, checkpoint(2, salt=number)
        return snapshot.ensure(Hub("a/b", faulty_hub.url), snapshot.Wanted(cache_dir=tmp_path / "hub"), **options)

    return run


@pytest.fixture
def free(tmp_path):
    return lambda keep=1, dry_run=False: prune(STORE, tmp_path / "one", tmp_path / "hub", keep, dry_run=dry_run)


def serve(engine, *snapshots, **options):
    weights = tuple(builders.weights(path=each["path"])[0] for each in snapshots)
    release = builders.release(engine=builders.engine(engine), snapshots=weights, serve=options)
    STORE.commit(builders.deployment(release))


def tree(folder):
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}


def test_it_keeps_the_current_the_previous_and_the_staged_release(install, fetch, free, tmp_path):
    first = Path(install(OLD)["engine"]["path"])
    oldest, previous, current, staged, edited, foreign = (
        Path(shutil.copytree(first, first.with_name(name), symlinks=True)) for name in "abcdef"
    )
    (edited / "notes.txt").touch()
    (foreign / "modelops-vllm.json").unlink()
    for engine in (oldest, current):
        (tmp_path / "one/home" / engine.name).mkdir(parents=True)
    models = [fetch(number) for number in range(6)]
    serve(oldest, models[0])
    serve(previous, models[1], adapter=f"mine={models[5]['path']}/config.json")
    serve(current, models[2], models[3])
    fs.write(paths.UNITS / "vllm-x.service", f"{unit_text.MARK}\nRequiresMountsFor={staged} {models[4]['path']}\n")
    before = tree(tmp_path)

    shown, with_more_kept = free(dry_run=True), free(keep=2, dry_run=True)
    assert tree(tmp_path) == before
    done = free()

    gone = {first, oldest, tmp_path / "one/home/a", tmp_path / "one/cache/uv", Path(models[0]["path"])}
    assert {Path(each["path"]) for each in done["removed"]} == gone
    assert shown["removed"] == done["removed"]
    assert [each["path"] for each in with_more_kept["removed"]] == [str(first), str(tmp_path / "one/cache/uv")]
    assert not any(path.exists() for path in gone)
    assert sorted(path.name for path in first.parent.iterdir()) == [".lock", *"bcdef"]
    assert "notes.txt (added)" in done["spared"][0]["reason"]
    assert len(list(tmp_path.glob("hub/*/blobs/*"))) == 2 + 5 * 2
    assert not any(fetch(number, dry_run=True)["changed"] for number in range(1, 6))
    assert not free()["changed"]


def test_it_leaves_what_others_fetched_or_link_to(faulty_hub, fetch, free, tmp_path):
    def theirs(number, name):
        faulty_hub.COMMIT, faulty_hub.files = str(number) * 40, checkpoint(2, salt=1)
        where = {"cache_dir": tmp_path / "hub", "endpoint": faulty_hub.url}
        return Path(huggingface_hub.hf_hub_download("a/b", name, revision=faulty_hub.COMMIT, **where))

    fetched_before = theirs(1, "model-00000-of-00003.safetensors")
    folder = Path(fetch(1)["path"])
    linked_after = theirs(7, "model-00001-of-00003.safetensors")
    (folder / "notes.txt").write_text("mine")

    assert free()["changed"]

    assert sorted(folder.iterdir()) == [fetched_before, folder / "notes.txt"]
    assert {path.resolve(strict=True) for path in (fetched_before, linked_after)} == set(tmp_path.glob("hub/*/blobs/*"))


def test_it_leaves_an_edited_file_and_one_that_was_moved_aside(fetch, free, tmp_path):
    folder = Path(fetch(1)["path"])
    (folder / "config.json").write_text("first")
    (kept,) = fetch(1)["moved_aside"].values()
    (folder / "config.json").write_text("second")

    free()

    assert {path.name: path.read_text() for path in folder.iterdir()} == {"config.json": "second"}
    assert Path(kept).read_text() == "first"


def test_on_shared_storage_the_last_host_to_let_go_removes_it(fetch, free, monkeypatch, tmp_path):
    for host in ("gpu1", "gpu2"):
        monkeypatch.setattr(socket, "gethostname", lambda host=host: host)
        folder = Path(fetch(1)["path"])

    assert "claimed by gpu1" in free()["spared"][0]["reason"]
    assert not fetch(1, dry_run=True)["changed"]

    monkeypatch.setattr(socket, "gethostname", lambda: "gpu1")
    with fs.locked(folder.parents[1] / "modelops-vllm/lock"):
        assert free()["spared"][0]["reason"] == "a download or another host's prune is at work there"
    assert free()["changed"]
    assert [*tmp_path.glob("hub/*/blobs/*"), *tmp_path.glob("hub/*/snapshots/*"), *tmp_path.glob("hub/*/refs/*")] == []


def test_it_refuses_to_keep_nothing_or_to_run_during_a_switch(free):
    with pytest.raises(Refusal, match="always kept"):
        free(keep=0)
    jobs.save_switch(STORE.host, jobs.Switch("x", builders.deployment(), in_place=True))
    with pytest.raises(Refusal, match="middle of a switch"):
        free()


def test_it_refuses_a_host_whose_lock_has_passed_to_another_run(free, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "ours")
    STORE.host.lease.take("ours", "this prune", 0)
    assert not free()["changed"]
    STORE.host.lease.take("theirs", "a pivot", 60)
    with pytest.raises(Refusal, match="Another pivot holds"):
        free()
