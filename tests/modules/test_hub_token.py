"""Where the Hub token goes. A proxy on loopback stands for the network, and answers for every host behind it."""

import os
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model.small_files import SmallFiles
from support import run_module, serving
from support.faulty_hub import FaultyHub, checkpoint

from lab.checkpoints import tiny

TOKEN = "hf_x1y2"
MIRROR = "http://mirror.invalid"
REPO = "MiniMaxAI/MiniMax-M2.5"


@pytest.fixture
def network(faulty_hub, monkeypatch):
    hub = FaultyHub(tiny(REPO))
    with serving(hub) as url:
        for name in ("no_proxy", "NO_PROXY", "HF_HUB_DISABLE_XET"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", url)
        yield hub


def arguments(module, folder):
    snapshots = [{"repo": REPO, "commit": FaultyHub.COMMIT, "revision": "main"}]
    request = {"engine": {"source": "0.35.0", "variant": ""}, "snapshots": snapshots, "cache_dir": folder}
    return {
        "hf_snapshot": {"repo_id": REPO, "cache_dir": folder},
        "vllm_hub_check": {"snapshots": snapshots, "cache_dir": folder},
        "vllm_resolve": {"requests": {"one": request}},
        "vllm_fit": {"model": REPO, "hardware": "8x-b300"},
    }[module]


@pytest.mark.parametrize("module", ["hf_snapshot", "vllm_hub_check", "vllm_resolve", "vllm_fit"])
def test_a_plain_mirror_serves_a_public_model_and_gets_no_token(network, tmp_path, module):
    result = run_module(module, endpoint=MIRROR, token=TOKEN, **arguments(module, tmp_path))
    assert network.tokens == {None}
    assert "failed" not in result, result


def test_nor_does_the_model_check_send_it(network):
    with SmallFiles(REPO, "main", MIRROR, TOKEN).folder() as folder:
        assert (folder / "config.json").exists()
    assert network.tokens == {None}


@pytest.mark.parametrize("source", ["variable", "file"])
def test_nor_does_it_get_the_hosts_own_token(network, tmp_path, monkeypatch, source):
    monkeypatch.setenv("HF_ENDPOINT", MIRROR)
    if source == "file":
        Path(os.environ["HF_HOME"], "token").write_text(TOKEN)
    else:
        monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert run_module("hf_snapshot", repo_id=REPO, cache_dir=tmp_path)["changed"]
    assert network.tokens == {None}


def test_loopback_gets_the_token_unless_the_way_there_is_a_proxy(network, faulty_hub, tmp_path, monkeypatch):
    given = {"repo_id": "a/b", "endpoint": faulty_hub.url, "token": TOKEN}
    assert run_module("hf_snapshot", cache_dir=tmp_path / "one", **given)["changed"]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert run_module("hf_snapshot", cache_dir=tmp_path / "other", **given)["changed"]
    assert (network.tokens, faulty_hub.tokens) == ({None}, {f"Bearer {TOKEN}"})


def test_a_gated_model_on_a_plain_mirror_is_refused_with_the_reason(network, tmp_path):
    network.faults["tree"] = [(401, b"", {"X-Error-Code": "GatedRepo"})]
    said = run_module("hf_snapshot", repo_id=REPO, cache_dir=tmp_path, endpoint=MIRROR, token=TOKEN)["msg"]
    assert "No token is sent there" in said
    assert "https" in said


@pytest.mark.parametrize("lead", ["xet_tokens_at", "xet_storage_at", "redirect"])
def test_a_hub_cannot_lead_the_token_to_a_plain_address(network, faulty_hub, tmp_path, monkeypatch, lead):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_ENDPOINT", MIRROR)
    network.files = faulty_hub.files = checkpoint(1)
    network.xet = faulty_hub.xet = None if lead == "redirect" else "works"
    setattr(faulty_hub, lead, MIRROR)

    def answer(request):
        is_led = lead == "redirect" and "/resolve/" in request.route
        return (307, b"", {"Location": MIRROR + request.path}) if is_led else faulty_hub(request)

    with serving(answer) as url:
        result = run_module("hf_snapshot", repo_id="a/b", cache_dir=tmp_path, endpoint=url, token=TOKEN)

    assert network.tokens <= {None}
    assert "failed" not in result, result


def test_a_renamed_private_repository_is_followed_on_its_own_server(faulty_hub, tmp_path):
    def answer(request):
        if "/a/old/" in request.route:
            return 307, b"", {"Location": request.path.replace("/a/old/", "/a/new/")}
        return faulty_hub(request) if request.headers["Authorization"] else (401, b"")

    with serving(answer) as url:
        result = run_module("hf_snapshot", repo_id="a/old", cache_dir=tmp_path, endpoint=url, token=TOKEN)
    assert "failed" not in result, result
