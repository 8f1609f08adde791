import os
import re
import socket
import threading

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import code, sandbox, screen, suite
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan
from support import chat
from support.scripted_vllm import Model, served

FENCE = "`" * 3
RIGHT = "def is_prime(n):\n    return n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1))\n"


def fact(url):
    return suite.run(Endpoint(url), Plan(["fact"], serve={}, timeout=60))["checks"][0]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("Paris is the capital.", "pass"),
        ("<think>Lyon?</think>It is PARIS.", "warn"),
        ("It is Lyon.", "fail"),
        ("By comparison, Lyon.", "fail"),
        ({"content": "Paris", "finish_reason": "abort"}, "fail"),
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


@pytest.mark.parametrize(
    "text",
    [
        "-" * 80,
        "| a | b |\n|" + "---|" * 30,
        "        x = 1\n" * 3,
        "0, " * 12,
        "".join(f"print(is_prime({n}))  # True\n" for n in range(40)),
        "if n < 2 or n > 3 and a <b> c: return x[i] | y[INDEX]",
        "巴黎是法国的首都。 Voilà, \N{EIGHT SPOKED ASTERISK} √n",
        "cut inside a charac\ufffd",
    ],
)
def test_what_healthy_models_write_passes_the_screen(text):
    assert (screen.fault_in(text), screen.leak_in(text)) == (None, None)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("!" * 40 + "".join(f" word{n}" for n in range(4000)), "a run of '!'"),
        ("Paris" + ", ," * 40, "a loop"),
        ("So the answer needs one more careful look before I give it. " * 5, "a loop"),
        ("Par\ufffds", "broken text"),
        ("TheĠcapitalĠisĠParis", "broken text"),
        ("Itâ€™s Paris", "broken text"),
        ("Paris\x00", "broken text"),
    ],
)
def test_degenerate_text_is_named(text, said):
    assert said in screen.fault_in(text)


@pytest.mark.system
@pytest.mark.parametrize(
    "reply",
    [
        f"Here:\n{FENCE}python\nimport math\n{RIGHT}print(is_prime(int(input())))\n{FENCE}\nDone.",
        f"Sure!\n\nimport math\n{RIGHT.replace('is_prime', 'check')}\nThat's all, isn't it?",
        f"{FENCE}\nprime = lambda n: n > 1 and all(n % d for d in range(2, n))\n{FENCE}",
        f"{FENCE}python\nimport math\ndef helper(a, b): pass\n{RIGHT}",
        f"{FENCE}\nimport math\n{FENCE}\nThen:\n{FENCE}\n{RIGHT}slow = is_prime(2**127 - 1)\n{FENCE}",
        "class Solution:\n    def isPrime(self, n):\n        return n > 1 and all(n % d for d in range(2, n))",
        "def f(n):\n    if n < 2:\n        raise ValueError\n    return all(n % d for d in range(2, n))",
    ],
)
def test_right_code_passes_however_it_is_presented(reply):
    assert code.judge(reply)["status"] == "pass"


@pytest.mark.system
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("import math\n" + RIGHT.replace("n > 1 and ", ""), r"wrong for \[0, 1\]"),
        ("import math\n" + RIGHT.replace(" + 1", ""), r"wrong for \[4, 6, 9, 15, 25, 49"),
        (RIGHT, "raises NameError"),
        ("A prime has two divisors.", "no Python function"),
        ("def f(n):\n    return bytearray(8 << 30)", "MemoryError"),
        ("def f(n):\n    hoard = []\n    while True: hoard.append(bytearray(1 << 24))", "MemoryError"),
        ("import os\ndef f(n):\n    while True: os.fork()", "raises BlockingIOError"),
    ],
)
def test_wrong_code_fails(reply, said):
    with pytest.raises(Refusal, match=said):
        code.judge(reply)


@pytest.mark.system
def test_code_that_never_ends_is_stopped_by_its_limit_of_cpu_time(monkeypatch):
    monkeypatch.setattr(sandbox, "CONFINE", re.sub(r"CPU=\d+", "CPU=1", sandbox.CONFINE))
    with pytest.raises(Refusal, match="ran out of time"):
        code.judge("def f(n):\n    while True: pass")


@pytest.mark.system
def test_code_that_sleeps_is_stopped_by_the_clock(monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 10)
    assert sandbox.run("import time\ntime.sleep(3600)\nprint('woke')") == ""


@pytest.mark.system
def test_code_in_the_sandbox_gets_no_file_socket_process_or_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_SECRET", "x")
    (tmp_path / "secret").write_text("x")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [
            f"open({str(tmp_path / 'secret')!r})",
            "open('/left-behind', 'w')",
            f"socket.create_connection({listener.getsockname()}, 1)",
            "os.fork()",
            "__import__('ctypes').CDLL(None)",
            "os.environ['LAB_SECRET']",
        ]
        program = f"import os, socket\nfor attempt in {attempts}:\n"
        program += "  try: eval(attempt); print('got')\n  except Exception: print('denied')"
        assert sandbox.run(program).split() == ["denied"] * 6


@pytest.mark.system
def test_the_sandbox_works_on_a_python_without_memfd_create(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert sandbox.run("print(6 * 7)") == "42\n"

    monkeypatch.setattr(sandbox, "IN_MEMORY", os.fspath(tmp_path / "absent"))
    with pytest.raises(sandbox.Unavailable, match="no file could be made"):
        code.judge("def f(n):\n    return True")


def test_without_a_sandbox_the_code_is_not_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    with pytest.raises(sandbox.Unavailable, match="Install bubblewrap"):
        code.judge(f"def f(n):\n    open({str(tmp_path / 'ran')!r}, 'w')")
    assert list(tmp_path.iterdir()) == []


def test_replicas_are_asked_at_the_same_time_and_one_that_is_wrong_fails():
    both_asked = threading.Barrier(2)

    def replica(answer):
        def fault(_message, _request, _model):
            both_asked.wait(30)
            return {"content": answer}

        return served(Model(fault=fault))

    with replica("Paris") as right, replica("Lyon") as wrong:
        found = suite.run_on_each([Endpoint(right), Endpoint(wrong)], Plan(("fact",), timeout=60))["checks"]
    assert [each["status"] for each in found] == ["pass", "fail"]
