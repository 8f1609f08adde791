"""Pruning storage that several hosts use. They take turns in this process, each with a record of its own."""

import socket
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import usage
from ansible_collections.modelops.vllm.plugins.module_utils._agent.prune import prune
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths, storage
from ansible_collections.modelops.vllm.plugins.module_utils._service import evidence
from ansible_collections.modelops.vllm.plugins.module_utils._service.gateway import Route
from ansible_collections.modelops.vllm.plugins.module_utils._switch import jobs
from support import builders, still_host
from support.releases import Shelf

PLACES = {name: path for name, path in vars(paths).items() if isinstance(path, Path)}
NO_ROUTES = evidence.Seen(frozenset(), {}, frozenset(), {})
STORE = still_host.store()
UNREACHABLE = {"unreachable": True, "msg": "No route to host"}


@pytest.fixture
def on(tmp_path, monkeypatch):
    """Only the folder `nfs` is a mount of the network."""
    (tmp_path / "mounts").write_text(f"1 0 8:1 / / rw - ext4 a rw\n2 1 0:9 / {tmp_path}/nfs rw - nfs4 b rw\n")
    monkeypatch.setattr(storage, "MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(evidence, "observe", lambda _host, _current: NO_ROUTES)

    def become(host):
        monkeypatch.setattr(socket, "gethostname", lambda: host)
        for name, path in PLACES.items():
            monkeypatch.setattr(paths, name, tmp_path / host / path.relative_to("/"))

    return become


@pytest.fixture
def shared(tmp_path, on):
    """gpu1 has moved on from `a1` and the engine `x`."""
    shelf = Shelf(tmp_path / "nfs")
    on("gpu1")
    for word in ("a1x", "b1y", "c1y"):
        shelf.serve(word)
    on("gpu2")
    return shelf


def free(shelf, **answers):
    result = prune(STORE, shelf.host_dir, shelf.cache_dir, 1, answers, dry_run=False)
    return {each["reason"] for each in result["spared"]}


def drop_claims(shelf):
    for path in shelf.cache_dir.glob("*/*/users/*/gpu2-*"):
        path.unlink()


@pytest.mark.parametrize("need", ["serves", "served", "staged", "by hand", "at another path"])
def test_what_another_host_needs_stays_though_it_has_no_claim(shared, on, tmp_path, need):
    (tmp_path / "mnt").symlink_to(tmp_path / "nfs")
    if need in ("staged", "by hand"):
        command = f"ExecStart={shared.install('x')}/bin/vllm serve {shared.fetch('a1')}"
        fs.write(paths.UNITS / ("vllm-a.service" if need == "staged" else "llm.service.d/own.conf"), command)
    else:
        Shelf(tmp_path / ("mnt" if need == "at another path" else "nfs")).serve("a1x")
    if need == "served":
        shared.serve("c1y")
    drop_claims(shared)
    answer = usage.report(STORE, 1, None)
    on("gpu1")

    assert free(shared, gpu2=answer) == {"it is needed by gpu2"}
    assert (shared.weights(), shared.engines()) == ("a1 b1 c1", "x y")


def test_what_no_host_needs_goes_at_once(shared, on):
    for word in ("a1x", "b1y", "c1y"):
        STORE.host.supplies.claim(shared.serve(word).release)
    STORE.host.lease.take("ours", "this prune", 60)
    answer = usage.report(STORE, 1, "ours")
    on("gpu1")

    assert free(shared, gpu2=answer) == set()
    assert (shared.weights(), shared.engines()) == ("b1 c1", "y")
    assert not (shared.host_dir / "engines/.users/x").exists()


def test_another_hosts_own_copy_keeps_nothing_here(shared, on, tmp_path):
    Shelf(tmp_path / "disk2").serve("a1x")
    answer = usage.report(STORE, 1, None)
    on("gpu1")

    assert free(shared, gpu2=answer) == set()
    assert (shared.weights(), shared.engines()) == ("b1 c1", "y")


def test_a_host_keeps_what_it_needs_through_another_mount(shared, tmp_path, monkeypatch):
    """A link that cannot be resolved stands in for a bind mount."""
    (tmp_path / "mnt").symlink_to(tmp_path / "nfs")
    Shelf(tmp_path / "mnt").serve("a1x")
    for path in shared.cache_dir.glob("*/*/users/*/*"):
        path.unlink()
    monkeypatch.setattr(Path, "resolve", lambda path: Path("/", *path.parts[1:]))

    shown = prune(STORE, shared.host_dir, shared.cache_dir, 1, dry_run=True)

    assert {Path(each["path"]).name for each in shown["removed"] if each["kind"] == "engine"} == {"y"}
    snapshots = [Path(each["path"]) for each in shown["removed"] if each["kind"] == "snapshot"]
    assert [path.parents[1].name[-1] for path in snapshots] == ["b", "c"]


def locked(_monkeypatch):
    STORE.host.lease.take("theirs", "a pivot", 60)
    return usage.report(STORE, 1, "ours")


def switching(_monkeypatch):
    jobs.save_switch(STORE.host, jobs.Switch("theirs", builders.deployment(), in_place=True))
    return usage.report(STORE, 1, None)


def disputed(monkeypatch):
    routes = frozenset([Route("127.0.0.1", 1)])
    monkeypatch.setattr(evidence, "observe", lambda _host, _current: evidence.Seen(routes, {}, routes, {}))
    return usage.report(STORE, 1, None)


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda _monkeypatch: UNREACHABLE, "cannot be reached"),
        (lambda _monkeypatch: {"failed": True, "msg": "damaged"}, "could not say what it needs (damaged)"),
        (locked, "is in the middle of another run"),
        (switching, "is in the middle of another run"),
        (disputed, "serves something that its record does not show"),
    ],
)
def test_in_doubt_shared_storage_is_left_alone_and_the_hosts_own_disk_is_pruned(
    shared, on, tmp_path, monkeypatch, ask, said
):
    answer = ask(monkeypatch)
    on("gpu1")
    own = Shelf(tmp_path / "disk1")
    own.fetch("a1")
    own.install("x")

    assert free(shared, gpu2=answer) == {f"its storage may be shared, and gpu2 {said}"}
    assert free(own, gpu2=answer) == set()
    assert (shared.weights(), shared.engines(), own.weights(), own.engines()) == ("a1 b1 c1", "x y", "", "")


def test_a_disk_on_which_another_host_has_left_a_trace_is_not_the_hosts_own(on, tmp_path):
    lent = Shelf(tmp_path / "disk1")
    on("gpu2")
    lent.fetch("a2")
    on("gpu1")
    lent.fetch("a1")

    assert free(lent, gpu2=UNREACHABLE) == {"its storage may be shared, and gpu2 cannot be reached"}
    assert lent.weights() == "a1 a2"


def test_a_host_of_another_inventory_claims_again_what_it_rolls_back_to(shared, on):
    first, *_later = map(shared.serve, ("a1x", "b1y", "c1y"))
    drop_claims(shared)

    STORE.host.supplies.claim(first.release)
    STORE.commit(first)
    on("gpu1")

    assert {reason.partition("-")[0] for reason in free(shared)} == {"it is claimed by gpu2"}
    assert (shared.weights(), shared.engines()) == ("a1 b1 c1", "x y")


def test_an_answer_repeats_no_text_of_a_unit(on):
    on("gpu2")
    fs.write(paths.UNITS / "vllm.service", "Environment=KEY=ab/secret+key\n")

    assert "secret" not in str(usage.report(STORE, 1, None))
