import itertools
import os
import socket
import time

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._smoke import code, sandbox, screen, suite
from support import chat, serving

FENCE = "`" * 3
RIGHT = "def is_prime(n):\n    return n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1))\n"


def fact(url, timeout=10, **endpoint):
    return suite.run(Endpoint(url, **endpoint), ["fact"], timeout)[0]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("Paris is the capital.", "pass"),
        ("<think>Lyon?</think>It is PARIS.", "pass"),
        ("It is Lyon.", "fail"),
        ("<mm:think>Paris?</mm:think>It is Lyon.", "fail"),
        ({"content": None, "reasoning": "Paris"}, "fail"),
        ({"content": "Paris", "reasoning_content": "!" * 50}, "fail"),
        ("Paris " + "is the capital " * 20, "fail"),
        ({"content": "Paris, and", "finish_reason": "length"}, "fail"),
    ],
)
def test_fact(message, status):
    with chat(lambda *_: message) as url:
        assert fact(f"{url}/v1/")["status"] == status


def test_a_model_that_thinks_past_its_budget_is_given_more():
    thinking = {"content": None, "reasoning": "Let me see.", "finish_reason": "length"}
    with chat(lambda _, budget: "Paris." if budget > 2000 else thinking) as url:
        assert fact(url)["status"] == "pass"


def drip():
    for _ in range(100):
        yield b" "
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda: (401, b""), "api_key"),
        (lambda: (500, b"engine dead"), "500: engine dead"),
        (lambda: b"<html>", "did not answer with JSON"),
        (lambda: {"data": [{"id": "other"}]}, "It serves: other"),
        (lambda: {"data": [{"id": "default"}]}, "not a chat completion"),
        (lambda: itertools.repeat(b"x" * 65536, 1000), "more than 16 MiB"),
        (drip, "in time"),
    ],
)
def test_a_server_that_misbehaves_gives_a_clear_failure(reply, said):
    with serving(lambda _: reply()) as url:
        found = fact(url, timeout=2)
    assert found["status"] == "fail"
    assert said in f"{found['detail']} {found['remedy']}"


def test_a_closed_port_fails():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Connection refused" in fact(f"http://127.0.0.1:{closed.getsockname()[1]}")["detail"]


@pytest.mark.parametrize("text", ["-" * 80, "| a | b |\n|" + "---|" * 30, "        x = 1\n" * 3, "0, " * 12])
def test_rules_tables_and_indentation_are_not_loops(text):
    assert screen.fault_in(text) is None


@pytest.mark.parametrize(
    "reply",
    [
        f"Here:\n{FENCE}python\nimport math\n{RIGHT}print(is_prime(int(input())))\n{FENCE}\nDone.",
        f"Sure!\n\nimport math\n{RIGHT.replace('is_prime', 'check')}\nThat's all, isn't it?",
        f"{FENCE}\nprime = lambda n: n > 1 and all(n % d for d in range(2, n))\n{FENCE}",
        f"{FENCE}python\nimport math\ndef helper(a, b): pass\n{RIGHT}",
    ],
)
def test_right_code_passes_however_it_is_presented(reply):
    assert code.judge(reply)["status"] == "pass"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("import math\n" + RIGHT.replace("n > 1 and ", ""), r"wrong for \[0, 1\]"),
        ("import math\n" + RIGHT.replace(" + 1", ""), r"wrong for \[4, 6, 9, 15, 25, 49"),
        (RIGHT, "raises NameError"),
        ("A prime has two divisors.", "no Python function"),
        ("def f(n):\n    return bytearray(8 << 30)", "MemoryError"),
        ("def f(n):\n    while True: pass", "ran out of time"),
    ],
)
def test_wrong_code_fails(reply, said, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 3)
    with pytest.raises(Refusal, match=said):
        code.judge(reply)


def test_code_in_the_sandbox_gets_no_file_socket_process_or_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_SECRET", "x")
    (tmp_path / "secret").write_text("x")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [
            f"open({str(tmp_path / 'secret')!r})",
            "open('/left-behind', 'w')",
            f"socket.create_connection({listener.getsockname()}, 1)",
            "os.fork()",
            "os.environ['LAB_SECRET']",
        ]
        program = f"import os, socket\nfor attempt in {attempts}:\n"
        program += "  try: eval(attempt); print('got')\n  except Exception: print('denied')"
        assert sandbox.run(program).split() == ["denied"] * 5


def test_without_a_sandbox_the_code_is_skipped_and_not_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    found = code.judge(f"def f(n):\n    open({str(tmp_path / 'ran')!r}, 'w')")
    assert (found["status"], list(tmp_path.iterdir())) == ("skipped", [])
