"""Servers that misbehave below the level of the model."""

import contextlib
import itertools
import socket
import threading
import time

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import suite
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan
from support.scripted_vllm import smoke

LISTING = {"data": [{"id": "default"}]}
CHUNK = b'data: {"choices": [{"index": 0, "delta": {"content": "Paris"}}]}\n\n'
DONE = b"data: [DONE]\n\n"


def drip(piece):
    while True:
        yield piece
        time.sleep(0.05)


def failure(found):
    assert found["status"] == "fail"
    return f"{found['detail']} {found['remedy']}"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda: (401, b""), "api_key"),
        (lambda: (500, b"engine dead"), "500: engine dead"),
        (lambda: (302, itertools.repeat(b"x" * 65536), {"Location": "/login"}), "more than 8 MiB"),
        (lambda: b"<html>", "did not answer with JSON: '<html>'"),
        (lambda: {"data": [{"id": "other"}, {"id": "third"}]}, "It serves: other, third"),
        (lambda: {"data": 7}, "It serves: nothing"),
        (lambda: LISTING, "not a chat completion"),
        (lambda: {**LISTING, "choices": [{"message": {"content": 7}}]}, "not a chat completion"),
        (lambda: {"error": {"message": "overloaded"}}, "overloaded"),
        (lambda: itertools.repeat(b"x" * 65536), "more than 8 MiB"),
    ],
)
def test_a_plain_reply(reply, said):
    assert said in failure(smoke(lambda _: reply(), "fact")["fact"])


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda: [CHUNK, b'data: {"error": {"message": "EngineDeadError"}}\n\n', DONE], "EngineDeadError"),
        (lambda: itertools.chain([b'data: {"object": "error"}\n\n'], drip(b":\n")), "then sent an error"),
        (lambda: [CHUNK, CHUNK], "cut off after 2 chunks"),
        (lambda: [CHUNK, CHUNK[:30]], "cut off after 1 chunks"),
        (lambda: [CHUNK, DONE], "without a finish_reason"),
        (lambda: (200, iter([b"ff\r\n", CHUNK]), {"Transfer-Encoding": "chunked"}), "was cut off"),
        (lambda: b"<html>", "did not answer with a stream: '<html>'"),
        (lambda: [b'data: {"choices": [7]}\n\n'], "not one of a chat completion"),
        (lambda: itertools.repeat(CHUNK.replace(b"Paris", b"Paris" * 9000)), "more than 8 MiB"),
    ],
)
def test_a_stream(reply, said):
    def answer(http):
        sent = reply() if http.json else LISTING
        return b"".join(sent) if isinstance(sent, list) else sent

    assert said in failure(smoke(answer, "stream")["stream"])


def test_replies_that_never_end_stop_at_the_deadline():
    found = smoke(lambda http: drip(CHUNK) if http.json else LISTING, serve={}, timeout=1)
    assert ["in time" in failure(each) for each in found.values()] == [True] * 6


def test_headers_that_never_end_stop_at_the_deadline():
    finished = threading.Event()

    def answer():
        with listener.accept()[0] as connection, contextlib.suppress(ConnectionError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nServer: ")
            while not finished.wait(0.05):
                connection.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        found = suite.run(Endpoint(f"http://127.0.0.1:{listener.getsockname()[1]}"), Plan(["fact"], timeout=0.5))
        finished.set()
    assert "in time" in failure(found["checks"][0])


def test_a_closed_port():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        found = suite.run(Endpoint(f"http://127.0.0.1:{closed.getsockname()[1]}"), Plan())
    assert ["Connection refused" in failure(each) for each in found["checks"]] == [True] * 4


@pytest.mark.parametrize(
    ("url", "key", "said"),
    [("127.0.0.1:8000", None, "not a server's"), ("http://[", None, "not a server's"), ("http://a", "k\n", "api_key")],
)
def test_an_address_or_a_key_that_cannot_be_sent_is_refused(url, key, said):
    with pytest.raises(Refusal, match=said):
        Endpoint(url, api_key=key)
