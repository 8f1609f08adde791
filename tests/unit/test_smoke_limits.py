"""Replies past a limit, and replies damaged at random. Each ends in a verdict, and never in a traceback."""

import contextlib
import copy
import gzip
import json
import time
from types import SimpleNamespace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import (
    code,
    reply,
    screen,
    special_tokens,
    suite,
)
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted_vllm import Model, events, smoke

CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
SCRAPS = st.lists(st.sampled_from([*'<>|/[]{}`"\\_: \n\uff5c▁◁\ud800', "think", "tool_call", "Paris", "s"])).map(
    "".join
)
TEXT = st.lists(st.sampled_from([*'a é巴😀"\\\r\n\u2028', "data: ", "[DONE]"]), min_size=1).map("".join)
ODD = st.sampled_from([None, True, -1, 0, 10**60, 1e308, float("nan"), "", "\ud800", [], {}, [None], [[]], {"a": {}}])


class InProcess(Endpoint):
    """Takes the pieces of each reply from a function, which spares a fuzzer the sockets."""

    def __init__(self, pieces):
        super().__init__("http://127.0.0.1:8000")
        self.pieces = pieces

    def _pieces(self, url, _deadline, body):
        return iter(self.pieces(SimpleNamespace(route=url.removeprefix(self.url), json=body)))


def listing(**entry):
    return {"data": [{"id": "default", **entry}]}


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        (lambda: b'{"data": ' + b"[" * 100_000, "more than 40 levels"),
        (lambda: b'{"data": [' + b"{}," * 300_000 + b"{}]}", "more than 500,000 values"),
        (lambda: listing(max_model_len=10**400), "more than 64 digits"),
        (lambda: listing(max_model_len=10**12), "more than 16,777,216 tokens"),
        (lambda: (200, gzip.compress(b" " * (9 << 20)), {"Content-Encoding": "gzip"}), "more than 8 MiB"),
        (lambda: {"data": [{"id": f"m{n}"} for n in range(9000)]}, "m49 and others."),
        (lambda: {**listing(), "choices": [{"message": {"tool_calls": [CALL] * 1001}}]}, "more than 1,000 tool calls"),
    ],
)
def test_a_reply_past_a_limit_fails_and_names_it(sent, said):
    found = smoke(lambda _: sent(), "fact")["fact"]
    assert (found["status"], said in f"{found['detail']} {found['remedy']}") == ("fail", True)


@pytest.mark.parametrize(
    ("chunks", "said"),
    [
        ([b"data: " + b"[" * 100_000 + b"\n"], "more than 40 levels"),
        ([b'data: {"choices": [], "f%d": 1}\n' % n for n in range(200)], "more than 100 different fields"),
        (events({"tool_calls": [CALL] * 1001}, "tool_calls", {}), "more than 1,000 tool calls"),
    ],
)
def test_a_stream_past_a_limit_fails_and_names_it(chunks, said):
    with pytest.raises(Refusal, match=said):
        reply.Reply.read(reply.assemble(InProcess(lambda _: chunks).events("/", time.monotonic(), {})))


@pytest.mark.parametrize(
    ("answer", "said"),
    [("x = 1\n" * 20_000, "more than 65,536 characters"), ("f = lambda n: " + "n+" * 900 + "n", "no Python function")],
    ids=["long", "deep"],
)
def test_code_past_a_limit_is_not_run(answer, said):
    with pytest.raises(Refusal, match=said):
        code.judge(answer)


@given(TEXT, TEXT, st.randoms(use_true_random=True))
def test_a_stream_reads_the_same_wherever_the_network_cuts_it(content, arguments, random):
    call = {**CALL, "function": {"name": "f", "arguments": arguments}}
    sent = b"".join(events({"content": content, "tool_calls": [call]}, "stop", {}))
    cuts = sorted(random.choices(range(len(sent)), k=30))
    pieces = [sent[begin:end] for begin, end in zip([0, *cuts], [*cuts, len(sent)])]
    read = reply.Reply.read(reply.assemble(InProcess(lambda _: pieces).events("/", 0, {})))
    assert (read.answer, read.calls) == (content, [reply.Call("1", "f", arguments)])


@given(st.integers(0, 700), st.integers(0, 40), st.binary(max_size=8))
def test_a_stream_with_damaged_bytes_is_read_or_refused(at, lost, added):
    sent = b"".join(events({"content": "Paris", "tool_calls": [CALL]}, "stop", {}))
    endpoint = InProcess(lambda _: [sent[:at], added, sent[at + lost :]])
    with contextlib.suppress(Refusal):
        assert reply.Reply.read(reply.assemble(endpoint.events("/", 0, {}))).finish_reason


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield value, key
        yield from places(value[key])


def damaged(value, place, odd):
    value = copy.deepcopy(value)
    found = list(places(value))
    holder, key = found[place % len(found)]
    holder[key] = odd
    return json.dumps(value).encode()


@pytest.mark.parametrize("name", ["fact", "reasoning", "tools", "json", "long_context", "drift"])
@settings(max_examples=40)
@given(st.sampled_from(["/v1/models", "completions", "completions"]), st.integers(0, 99), ODD | SCRAPS)
def test_a_reply_with_any_value_in_any_place_gets_a_verdict(name, route, place, odd):
    model = Model(context=1024)

    def pieces(http):
        sent = model(http)
        if isinstance(sent, dict):
            return [damaged(sent, place, odd) if route in http.route else json.dumps(sent).encode()]
        if sent[0] != 200:
            return [json.dumps(sent[1]).encode()]
        chunks = list(sent[1])
        at = place % (len(chunks) - 1)
        chunks[at] = b"data: " + damaged(json.loads(chunks[at][5:]), place, odd) + b"\n"
        return chunks

    [found] = suite.run(InProcess(pieces), Plan([name], timeout=600))["checks"]
    assert found["name"] == name
    assert 0 < len(found["detail"].encode()) < 2000


@given(SCRAPS, st.frozensets(SCRAPS.map(lambda text: f"<{text}>x")), st.booleans())
def test_what_the_screen_names_is_in_the_text(text, tokens, is_reasoning):
    leak = screen.leak_in(text, special_tokens.SpecialTokens(tokens), is_reasoning=is_reasoning)
    assert leak is None or leak in text or "`" in text


@given(st.sampled_from([*special_tokens.SETTINGS, *special_tokens.VOCABULARIES]), st.integers(0, 99), ODD | SCRAPS)
def test_a_tokenizer_file_with_any_value_in_any_place_is_read(tmp_path_factory, name, place, odd):
    folder, entry = tmp_path_factory.mktemp("tokenizer"), {"content": "<a_b>", "special": True}
    sound = {"added_tokens": [entry], "special_tokens": [entry], "added_tokens_decoder": {"1": entry}, "eos_token": ""}
    (folder / name).write_bytes(damaged(sound, place, odd))
    assert all(3 <= len(token) <= 64 for token in special_tokens.read(str(folder)).tokens)
