"""Telling the build that passed from any other in the same folder."""

import json
import os
import shutil
import sys

import pytest
import stored
from ansible_collections.modelops.vllm.plugins.module_utils._engine import guard, integrity
from ansible_collections.modelops.vllm.plugins.module_utils._engine.build import Build
from ansible_collections.modelops.vllm.plugins.module_utils._release import builds, record

PACKAGES = "env/lib/python3.12/site-packages"
FILES = {
    "env/bin/vllm": "main()",
    f"{PACKAGES}/vllm/engine.py": "good",
    f"{PACKAGES}/vllm-1.0.dist-info/METADATA": "Version: 1.0",
    f"{PACKAGES}/vllm-1.0.dist-info/INSTALLER": "pip",
    f"{PACKAGES}/torch/_C.so": "good",
    "checkout/kernels/fused.py": "good",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink() if text is None else (root / name).write_text(text)


@pytest.fixture
def passed(host_paths, tmp_path):
    editable = json.dumps({"url": (tmp_path / "checkout").as_uri(), "dir_info": {"editable": True}})
    write(tmp_path, {**FILES, f"{PACKAGES}/kernels-1.dist-info/direct_url.json": editable})
    blue = stored.load("record.json")["history"][0]
    release = {**blue["release"], "engine": {"path": str(tmp_path / "env"), "version": "1.0"}}
    return builds.with_digest({**blue, "id": record.identify(release), "release": release, "since": record.now()})


@pytest.fixture
def starts(passed, monkeypatch):
    def run():
        monkeypatch.setattr(sys, "argv", ["check-engine", passed["release"]["engine"]["path"], passed["build"], "1.0"])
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
    assert "is no longer the build that passed" in builds.change(passed)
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
    assert (builds.change(passed), starts()) == ("", True)


def test_only_what_was_written_since_is_read_again(passed, tmp_path, monkeypatch):
    write(tmp_path, {f"{PACKAGES}/torch/_C.so": "newer"})
    read = []
    monkeypatch.setattr(integrity, "content", lambda path: read.append(path.name) or "")
    assert Build(tmp_path / "env").digest != passed["build"]
    assert read == ["_C.so"]


def test_another_build_gets_another_id_and_the_first_one_keeps_its_own(passed, tmp_path):
    known, release = {**record.empty(), "current": passed}, passed["release"]

    def id_now(known):
        return record.identify(builds.as_built(release, builds.of(release), known))

    assert id_now(record.empty()) == id_now(known) == passed["id"]
    write(tmp_path, {f"{PACKAGES}/vllm/engine.py": "newer"})
    rebuilt = builds.as_built(release, builds.of(release), known)
    second = {**passed, "release": rebuilt, "build": builds.of(release).digest}
    known = {**known, "current": second, "history": [passed]}
    assert id_now(known) == record.identify(rebuilt) != passed["id"]
    write(tmp_path, FILES)
    assert id_now(known) == passed["id"]


def test_without_a_digest_the_version_and_the_files_times_decide(passed, tmp_path):
    old = {key: value for key, value in passed.items() if key != "build"}
    assert (builds.change(old), builds.with_digest(old)) == ("", passed)

    os.utime(tmp_path / PACKAGES / "torch/_C.so", (0, 0))
    earlier = {**old, "since": "2026-01-01T00:00:00Z"}
    assert "its packages have changed" in builds.change(earlier)
    assert builds.with_digest(earlier)["build"] == builds.LOST

    shutil.move(tmp_path / PACKAGES / "vllm-1.0.dist-info", tmp_path / PACKAGES / "vllm-2.0.dist-info")
    assert "vLLM 1.0 passed, and it now has 2.0" in builds.change(old)
