"""What an uninstall leaves. The scenario `week` shows on a real host that all else goes."""

import os
import pwd
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import uninstall, usage
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._engine import integrity
from ansible_collections.modelops.vllm.plugins.module_utils._host import accounts, certificate, ownership, paths
from support import builders, still_host
from support.releases import Shelf


@pytest.fixture
def shelf(tmp_path, host_paths, monkeypatch):
    """A host that has served two releases, and has none of the collection's accounts."""
    monkeypatch.setattr(accounts, "find", lambda _name: None)
    monkeypatch.setattr(still_host.Units, "systemctl", lambda *_arguments: None)
    monkeypatch.setattr(usage, "_servers", lambda _without: [fs.read_text(paths.UNITS / "llm.service")])
    shelf = Shelf(tmp_path / "disk")
    for word in ("a1x", "b1y"):
        shelf.serve(word)
    fs.write(shelf.host_dir / "tools/requirements.txt", ownership.TOOLS_MARK)
    return shelf


def run(shelf, dry_run=False, **asked):
    asked = uninstall.Asked(shelf.host_dir, shelf.cache_dir, "vllm", **asked)
    return uninstall.uninstall(still_host.store(), asked, dry_run=dry_run)


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def test_check_mode_lists_what_then_goes_and_weights_stay_unless_told(shelf, tmp_path):
    before = files(tmp_path)
    listed = run(shelf, dry_run=True)
    assert files(tmp_path) == before

    assert run(shelf)["removed"] == listed["removed"] != []
    assert (shelf.weights(), shelf.engines(), files(tmp_path / "host")) == ("a1 b1", "", [])
    assert not run(shelf)["changed"]

    assert run(shelf, weights=True)["changed"]
    assert files(tmp_path / "disk") == []


def test_what_is_the_operators_stays(shelf, tmp_path):
    theirs = [
        shelf.host_dir / "home/ann/notes",
        shelf.host_dir / "cache/theirs",
        paths.RECORD_COPY.with_name("tls.pem"),
    ]
    theirs += [
        shelf.install("x") / "patch.py",
        next(shelf.cache_dir.glob("*/modelops-vllm")) / "moved-aside/config.json",
    ]
    integrity.seal(theirs[3].parent)
    for path in theirs:
        fs.write(path, "mine")
    fs.write(ours := tmp_path / "made.pem", certificate.MARK)
    fs.write(paths.UNITS / "llm.service", f"ExecStart=vllm serve {shelf.fetch('b1')}")

    run(shelf, weights=True, tls_files=[theirs[2], ours])

    assert [path.exists() for path in (*theirs, ours)] == [True] * 5 + [False]
    assert (shelf.weights(), shelf.engines()) == ("b1", "x")


def test_a_home_that_a_release_was_given_by_hand_stays(shelf, tmp_path):
    fs.write(theirs := tmp_path / "home/vllm/notes", "mine")
    still_host.store().commit(builders.deployment(builders.release(home=str(theirs.parent))))

    assert run(shelf)["changed"]
    assert theirs.exists()


@pytest.mark.parametrize(("leaving", "left"), [([], ("a1 b1", "x y", True)), (["gpu2"], ("", "", False))])
def test_what_another_host_uses_stays_unless_that_one_is_leaving_too(shelf, monkeypatch, leaving, left):
    with monkeypatch.context() as other:
        other.setattr(socket, "gethostname", lambda: "gpu2")
        other.setattr(usage.evidence, "weigh", lambda store: SimpleNamespace(record=store.load(), dispute=None))
        answer = usage.report(still_host.store(), 1, None)

    run(shelf, weights=True, peers={"gpu2": answer}, leaving=leaving)

    assert (shelf.weights(), shelf.engines(), (shelf.host_dir / "tools").exists()) == left


@pytest.mark.parametrize(
    ("home", "shell", "comment", "commands"),
    [
        ("/opt/modelops-vllm/home", "/usr/sbin/nologin", "", ["userdel"]),
        ("/opt/modelops-vllm/home", "/usr/sbin/nologin", accounts.IN_OLDER_GROUP, ["userdel", "groupadd"]),
        ("/home/vllm", "/bin/bash", "", []),
    ],
)
def test_only_an_account_that_it_created_goes_and_an_older_group_stays(
    shelf, monkeypatch, home, shell, comment, commands
):
    account, ran = pwd.struct_passwd(("vllm", "x", os.getuid() + 999, 999, comment, home, shell)), []
    monkeypatch.setattr(accounts, "find", {"vllm": account}.get)
    monkeypatch.setattr(accounts, "group_of", lambda _name: None if ran else SimpleNamespace(gr_gid=999))
    monkeypatch.setattr(accounts, "run", lambda argv: ran.append(argv[0]))

    run(shelf)

    assert ran == commands


def test_the_roles_mark_such_an_account_as_the_module_expects():
    for tasks in ("vllm_host/tasks/main.yml", "vllm_gateway/tasks/provide.yml"):
        assert f"'{accounts.IN_OLDER_GROUP}'" in (Path(__file__).parents[2] / "roles" / tasks).read_text()
