"""What the gate modules have in common."""

import tempfile
from pathlib import Path

import pytest
from support import chat, run_module, statuses
from support.scripted_vllm import FAMILIES, Model, served


def test_a_failed_check_fails_the_task_and_keeps_the_other_results():
    with chat(lambda *_: "Paris.") as url:
        result = run_module("vllm_smoke", url=url, checks=["fact", "code"])
    assert (result["failed"], statuses(result)) == (True, {"fact": "pass", "code": "fail"})
    assert result["msg"].startswith("code: The reply has no Python function")


@pytest.mark.system
def test_smoke_takes_back_the_reference_that_it_returned_and_keeps_the_key_out_of_its_result():
    model, keys = Model(), set()

    def guarded(http):
        keys.add(http.headers["Authorization"])
        return model(http)

    with served(guarded) as url:
        first = run_module("vllm_smoke", url=url, api_key="sk-123", serve=FAMILIES["GLM-5"].serve, check_mode=True)
        model.logprob = lambda _: -9
        second = run_module("vllm_smoke", url=url, api_key="sk-123", reference=first["reference"], brief=True)
    assert (first.get("failed"), statuses(first)["tools"], statuses(first)["drift"]) == (None, "pass", "skipped")
    assert (second["failed"], statuses(second)) == (True, {"fact": "pass", "load": "pass", "drift": "fail"})
    assert keys == {"Bearer sk-123"}
    assert "sk-123" not in f"{first}{second}"


def test_bench_fails_when_its_client_does_and_passes_the_key_outside_argv(tmp_path):
    client = tmp_path / "bin/vllm"
    client.parent.mkdir()
    client.write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/argv\necho $OPENAI_API_KEY > {tmp_path}/key\necho broken >&2\nexit 3\n'
    )
    client.chmod(0o755)
    with chat(lambda *_: "") as url:
        result = run_module("vllm_bench", url=url, engine=tmp_path, api_key="sk-123")
    assert (statuses(result), result["points"]) == ({"requests": "fail"}, [])
    assert "status 3: broken" in result["msg"]
    assert (tmp_path / "key").read_text() == "sk-123\n"
    assert "sk-123" not in (tmp_path / "argv").read_text()


@pytest.mark.parametrize(
    ("options", "said"),
    [({"concurrency": [1, 0]}, "above zero"), ({"input_len": 16384}, "exceed the server's context")],
)
def test_bench_refuses_an_impossible_point(tmp_path, options, said):
    with chat(lambda *_: "") as url:
        assert said in run_module("vllm_bench", url=url, engine=tmp_path, **options)["msg"]


def test_bench_sends_no_load_in_check_mode(tmp_path):
    assert statuses(run_module("vllm_bench", url="http://127.0.0.1:9", engine=tmp_path, check_mode=True)) == {
        "requests": "skipped"
    }


@pytest.fixture
def open_folder():
    """Unlike tmp_path, it is open to the account that root's client runs as."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.system
def test_bench_confines_a_client_that_trusts_the_tokenizers_code(open_folder, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    engine = open_folder / "engine"
    (engine / "bin").mkdir(parents=True)
    engine.chmod(0o777)
    (engine / "bin/vllm").write_text(f'#!/bin/sh\ntouch {engine}/left\necho "ran with [$HF_TOKEN]" >&2\nexit 3\n')
    (engine / "bin/vllm").chmod(0o755)
    with chat(lambda *_: "") as url:
        result = run_module("vllm_bench", url=url, engine=engine, trust_remote_code=True)
    assert "ran with []" in result["msg"]
    assert not (engine / "left").exists()
