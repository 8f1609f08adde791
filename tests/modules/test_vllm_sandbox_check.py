"""A host without a sandbox is refused during staging, and would not pass the smoke gate either."""

import pytest
from support import run_module, statuses
from support.scripted_vllm import Model, served


@pytest.fixture(params=["missing", "forbidden"])
def no_sandbox(request, tmp_path, monkeypatch):
    if request.param == "forbidden":
        for name in ("unshare", "bwrap"):
            (tmp_path / name).write_text("#!/bin/sh\necho Operation not permitted >&2\nexit 1\n")
            (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.system
def test_a_host_with_a_sandbox_is_accepted():
    assert "failed" not in run_module("vllm_sandbox_check", smoke={"checks": None}, check_mode=True)


@pytest.mark.usefixtures("no_sandbox")
def test_one_without_is_refused_unless_no_check_needs_it():
    for checks in (None, ["stream"]):
        assert "Install bubblewrap" in run_module("vllm_sandbox_check", smoke={"checks": checks})["msg"]
    assert "failed" not in run_module("vllm_sandbox_check", smoke={"checks": ["fact", "load"]})


@pytest.mark.usefixtures("no_sandbox")
def test_the_smoke_gate_fails_without_one():
    with served(Model()) as url:
        result = run_module("vllm_smoke", url=url)
    assert statuses(result) == {"fact": "pass", "code": "fail", "stream": "fail", "load": "pass"}
    assert "Install bubblewrap" in result["msg"]
