"""Telling the build that passed from any other in the same folder."""

import json
import os
import shutil
import sys
from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._engine import build, guard
from ansible_collections.modelops.vllm.plugins.module_utils._engine.build import Build
from ansible_collections.modelops.vllm.plugins.module_utils._service import builds
from support import builders, still_host

PACKAGES = "env/lib/python3.12/site-packages"
FILES = {
    "env/bin/vllm": "main()",
    f"{PACKAGES}/vllm/engine.py": "good",
    f"{PACKAGES}/vllm-1.0.dist-info/METADATA": "Version: 1.0",
    f"{PACKAGES}/vllm-1.0.dist-info/INSTALLER": "pip",
    f"{PACKAGES}/torch/_C.so": "good",
    "checkout/kernels/fused.py": "good",
}
HOST = still_host.host()


def change_of(deployment):
    return builds.change(HOST.supplies.build(deployment.release), deployment)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink() if text is None else (root / name).write_text(text)


@pytest.fixture
def passed(host_paths, tmp_path):
    editable = json.dumps({"url": (tmp_path / "checkout").as_uri(), "dir_info": {"editable": True}})
    write(tmp_path, {**FILES, f"{PACKAGES}/kernels-1.dist-info/direct_url.json": editable})
    release = builders.release(engine=builders.engine(tmp_path / "env", version="1.0"))
    return builds.with_digest(HOST, builders.deployment(release, since=HOST.clock.stamp()))


@pytest.fixture
def starts(passed, monkeypatch):
    def run():
        monkeypatch.setattr(sys, "argv", ["check-engine", passed.release.engine["path"], passed.build, "1.0"])
        try:
            guard.main()
        except SystemExit as stop:
            return not stop.code
        return True

    return run


@pytest.mark.parametrize(
    "change",
    [
        {f"{PACKAGES}/vllm/engine.py": "evil!"},
        {f"{PACKAGES}/vllm/engine.py": None},
        {f"{PACKAGES}/torch/_C.so": "newer"},
        {f"{PACKAGES}/sitecustomize.py": ""},
        {"env/bin/vllm": None},
        {"checkout/kernels/fused.py": "pulled"},
    ],
)
def test_a_changed_engine_shows_and_does_not_start(passed, starts, tmp_path, capsys, change):
    write(tmp_path, change)
    assert "is no longer the build that passed" in change_of(passed)
    assert not starts()
    assert "Not started, because the engine" in capsys.readouterr().out


@pytest.mark.parametrize(
    "change",
    [
        FILES,
        {f"{PACKAGES}/vllm/__pycache__/engine.pyc": "", f"{PACKAGES}/vllm-1.0.dist-info/INSTALLER": "uv"},
        {"env/notes.txt": "", "checkout/kernels/.git/hook.py": "", "checkout/tests/test_it.py": ""},
    ],
)
def test_the_same_build_starts(passed, starts, tmp_path, change):
    write(tmp_path, change)
    assert (change_of(passed), starts()) == ("", True)


def test_only_what_was_written_since_is_read_again(passed, tmp_path, monkeypatch):
    write(tmp_path, {f"{PACKAGES}/torch/_C.so": "newer"})
    read = []
    monkeypatch.setattr(build, "content", lambda path: read.append(path.name) or "")
    assert Build(tmp_path / "env").digest != passed.build
    assert read == ["_C.so"]


def test_another_build_gets_another_id_and_the_first_one_keeps_its_own(passed, tmp_path):
    def as_built(*served):
        return builds.as_built(passed.release, HOST.supplies.build(passed.release), builders.record(*served))

    assert as_built().id == as_built(passed).id == passed.id
    write(tmp_path, {f"{PACKAGES}/vllm/engine.py": "newer"})
    second = builders.deployment(as_built(passed), build=HOST.supplies.build(passed.release).digest)
    assert as_built(second, passed).id == second.id != passed.id
    write(tmp_path, FILES)
    assert as_built(second, passed).id == passed.id


def test_without_a_digest_the_version_and_the_files_times_decide(passed, tmp_path):
    old = replace(passed, build="")
    assert (change_of(old), builds.with_digest(HOST, old)) == ("", passed)

    os.utime(tmp_path / PACKAGES / "torch/_C.so", (0, 0))
    earlier = replace(old, since="2026-01-01T00:00:00Z")
    assert "its packages have changed" in change_of(earlier)
    assert builds.with_digest(HOST, earlier).build == builds.LOST

    shutil.move(tmp_path / PACKAGES / "vllm-1.0.dist-info", tmp_path / PACKAGES / "vllm-2.0.dist-info")
    assert "vLLM 1.0 passed, and it now has 2.0" in change_of(old)
