"""Which earlier releases a prune keeps, and which of them status offers."""

import shutil
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import observe
from ansible_collections.modelops.vllm.plugins.module_utils._agent.prune import prune
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import label
from ansible_collections.modelops.vllm.plugins.module_utils._spec.record import HISTORY
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import rollback
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import status
from support import builders, still_host
from support.releases import Shelf

pytestmark = pytest.mark.usefixtures("host_paths")
STORE = still_host.store()


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path)


@pytest.mark.parametrize(
    ("served", "weights", "engines"),
    [
        ("a1x b1x c1x", "b1 c1", "x"),
        ("a1x b1y c1y", "b1 c1", "y"),
        ("a1x a2x a3x", "a2 a3", "x"),
        ("a1x b1x c1x c1x", "b1 c1", "x"),
        ("a1x b1x b1x b1x b1x", "a1 b1", "x"),
        ("a1x b1x b2x b3x", "a1 b2 b3", "x"),
        ("a1x a2x a2x", "a1 a2", "x"),
        ("a1x b1y b1z", "a1 b1", "x y z"),
        ("a1x a1y a1y", "a1", "x y"),
        ("a1x" + " b1y" * 25, "a1 b1", "x y"),
    ],
    ids=lambda value: value[:20],
)
def test_the_last_different_model_outlives_small_changes(shelf, served, weights, engines):
    """Each word is a release: a repository, a commit and an engine. All differ in an option."""
    for word in served.split():
        shelf.serve(word)

    prune(STORE, shelf.host_dir, shelf.cache_dir, 1, dry_run=False)

    assert (shelf.weights(), shelf.engines()) == (weights, engines)
    assert len(STORE.load().history) <= HISTORY + 1


def lose_weights(release):
    shutil.rmtree(release.model.path)


def lose_a_shard(release):
    next(Path(release.model.path).glob("*.safetensors")).resolve().unlink()


def lose_all_but_the_config(release):
    folder = Path(release.model.path)
    shutil.rmtree(folder.parents[1] / "modelops-vllm")
    for path in folder.glob("*.safetensors*"):
        path.unlink()


def lose_the_engine(release):
    shutil.rmtree(release.engine["path"])


def lose_the_adapter(release):
    shutil.rmtree(release.serve["lora-modules"].partition("=")[2])


@pytest.mark.parametrize(
    "lose", [lose_weights, lose_a_shard, lose_all_but_the_config, lose_the_engine, lose_the_adapter]
)
def test_status_offers_only_what_is_still_there(shelf, lose):
    def notes():
        return status.row(builders.attempt(seen=observe.service(STORE, observe.Question())), {}).notes

    lost, whole = shelf.serve("a1x", **{"lora-modules": f"mine={shelf.fetch('d1')}"}), shelf.serve("b1y")
    STORE.commit(None)
    # A rollback hashes such a file, and finds it sound.
    Path(whole.release.model.path, "config.json").touch()
    before = notes()

    lose(lost.release)

    after = notes()
    assert f"earlier releases: {label(whole)}, {label(lost)}" in before
    assert f"earlier releases: {label(whole)}" in after
    assert lost.id not in str(after)


def test_a_rollback_by_name_takes_the_latest_release_that_is_still_there(shelf):
    older, newer, _current = map(shelf.serve, ["a1x", "a1y", "b1x"])
    known = STORE.load()

    assert rollback.named({"gpu1": builders.service(known)}, "a") == {"gpu1": newer}
    assert rollback.named({"gpu1": builders.service(known, gone={newer.id: "gone"})}, "a") == {"gpu1": older}


def test_an_edited_file_outlives_its_weights(shelf):
    edited, plain = shelf.fetch("a1"), shelf.fetch("b1")
    (edited / "config.json").write_text('{"patched": true}')

    first, second = (prune(STORE, shelf.host_dir, shelf.cache_dir, 1, dry_run=False) for _ in range(2))

    assert {path.name: path.read_text() for path in edited.iterdir()} == {"config.json": '{"patched": true}'}
    assert not plain.exists()
    assert "edited config.json" in first["spared"][0]["reason"]
    assert not second["changed"]
