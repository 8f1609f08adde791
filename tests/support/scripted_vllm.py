"""A server that answers as vLLM does for each family of models, healthy or with one fault.

The shapes follow vLLM's entrypoints/openai/chat_completion/, and the markup and switches its parser/ folder.
"""

import contextlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from unittest import mock

from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import suite
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan

from lab.standin import answers
from support import serving

THOUGHT = "The user wants something simple, so I will be brief."
NS = "]<]minimax[>["
DSML = "\uff5cDSML\uff5c"


def switch(name, value):
    """For a model that thinks only if its chat template is given that."""
    return lambda request: request.get("chat_template_kwargs", {}).get(name) == value


@dataclass(frozen=True)
class Family:
    parser: str
    begins: str  # empty where the chat template has already written it
    ends: str
    call: str
    call_id: str = "chatcmpl-tool-9f2c"
    thinks: Callable = lambda _request: True
    refuses: tuple = ()  # fields of a request

    @property
    def serve(self):
        return {"reasoning-parser": self.parser, "tool-call-parser": self.parser, "enable-auto-tool-choice": True}


FAMILIES = {
    "MiniMax-M2.5": Family(
        "minimax_m2",
        "",
        "</think>",
        '<minimax:tool_call><invoke name="get_weather"><parameter name="city">Paris</parameter></invoke>',
    ),
    "MiniMax-M3": Family(
        "minimax_m3",
        "<mm:think>",
        "</mm:think>",
        f'{NS}<tool_call>{NS}<invoke name="get_weather">{NS}<city>Paris',
        thinks=switch("thinking_mode", "enabled"),
    ),
    "Kimi-K2.5": Family(
        "kimi_k2",
        "",
        "</think>",
        '<|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>{"city": "Paris"}<|tool_call_end|>',
        "functions.get_weather:0",
    ),
    "GLM-5": Family(
        "glm47", "", "</think>", "<tool_call>get_weather<arg_key>city</arg_key><arg_value>Paris</arg_value></tool_call>"
    ),
}
# The tests of every fault leave these out, to stay quick.
OTHER_FAMILIES = {
    "DeepSeek-V3.2": Family(
        "deepseek_v3", "", "</think>", f'<{DSML}invoke name="get_weather">', thinks=switch("thinking", True)
    ),
    "DeepSeek-V4": Family("deepseek_v4", "", "</think>", f"<{DSML}tool_calls>"),
    "Qwen3.5": Family("qwen3", "", "</think>", "<function=get_weather>", thinks=switch("enable_thinking", True)),
    "Gemma-4": Family(
        "gemma4", "<|channel>", "<channel|>", "<|tool_call>call:get_weather", thinks=switch("enable_thinking", True)
    ),
    "gpt-oss": Family("openai_gptoss", "<|channel|>analysis", "<|end|>", "<|channel|>commentary to=get_weather"),
    "Hy3": Family(
        "hy_v3", "", "</think>", "<tool_calls><tool_call>get_weather", thinks=switch("reasoning_effort", "high")
    ),
    "Mistral-Medium": Family(
        "mistral",
        "[THINK]",
        "[/THINK]",
        '[TOOL_CALLS]get_weather[ARGS]{"city": "Paris"}',
        thinks=lambda request: request.get("reasoning_effort") == "high",
        refuses=("chat_template_kwargs",),
    ),
    "Magistral": Family(
        "mistral",
        "[THINK]",
        "[/THINK]",
        'get_weather[ARGS]{"city": "Paris"}',
        thinks=lambda request: "'type': 'thinking'" in str(request["messages"][0]),
        refuses=("chat_template_kwargs", "reasoning_effort"),
    ),
}


class Model:
    """`fault(message, request, model)` edits a healthy message. `finish_reason` may be set among its fields."""

    def __init__(self, family="GLM-5", fault=None, context=16384):
        self.family, self.fault, self.context = {**FAMILIES, **OTHER_FAMILIES}[family], fault, context
        self.requests = []
        self.lock = threading.Lock()
        self.logprob = lambda word: -len(word) / 2
        self.gain_in_decoding = 0
        self.metrics = lambda: (404, b"")

    def __call__(self, http):
        if http.route == "/v1/models":
            return {"object": "list", "data": [{"id": "default", "object": "model", "max_model_len": self.context}]}
        if http.route == "/metrics":
            return self.metrics()
        request = http.json
        if refused := request.keys() & self.family.refuses:
            return 400, {"error": {"message": f"This tokenizer takes no {min(refused)}."}}
        read = answers.prompt_tokens(request)
        if read + request["max_tokens"] > self.context:
            return 400, {"error": {"message": f"This model's maximum context length is {self.context} tokens."}}
        usage = {"prompt_tokens": read, "completion_tokens": 9, "total_tokens": read + 9}
        if http.route == "/v1/completions":
            return {"choices": [{"index": 0, **self.completion(request)}], "usage": usage}
        with self.lock:
            self.requests.append(request)
            message = self.message(request)
            message.update((self.fault and self.fault(message, request, self)) or {})
        finish_reason = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
        if request.get("stream"):
            return 200, iter(events(message, finish_reason, usage)), {"Content-Type": "text/event-stream"}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish_reason}
        return {"object": "chat.completion", "choices": [choice], "usage": usage}

    def completion(self, request):
        if "logprobs" in request and not request.get("echo"):
            words = ["word"] * request["max_tokens"]
            scores = [self.logprob(word) + self.gain_in_decoding for word in words]
            return {"text": " word" * len(words), "logprobs": {"tokens": words, "token_logprobs": scores}}
        words = [*request["prompt"].split(), "word"]
        logprobs = {"tokens": words, "token_logprobs": [None, *map(self.logprob, words[1:])]}
        return {"text": request["prompt"], "logprobs": logprobs}

    def message(self, request):
        last = request["messages"][-1]
        message = {"role": "assistant", "content": None, "refusal": None, "function_call": None, "reasoning": THOUGHT}
        if not self.family.thinks(request):
            message["reasoning"] = None
            if self.family.parser == "minimax_m3":  # its schema applies only after thinking
                request = {**request, "response_format": None}
        if last["role"] == "tool":
            is_paired = last["tool_call_id"] == request["messages"][-2]["tool_calls"][0]["id"] == self.family.call_id
            return {**message, "content": f"It reports {last['content']}." if is_paired else "Which call?"}
        if request.get("tools"):
            return {**message, **self.calling("get_weather", '{"city": "Paris"}')}
        return {**message, "content": answers.chat(request, "")["message"]["content"]}

    def calling(self, name, arguments):
        function = {"name": name, "arguments": arguments}
        return {"tool_calls": [{"id": self.family.call_id, "type": "function", "function": function}]}


def events(message, finish_reason, usage):
    """Text comes three characters at a time, so tags are split across chunks."""
    deltas = [{"role": "assistant", "content": ""}]
    for field in ("reasoning", "reasoning_content", "content"):
        deltas += [{field: piece} for piece in pieces(message.get(field))]
    for index, call in enumerate(message.get("tool_calls") or []):
        deltas.append({"tool_calls": [{**call, "index": index, "function": {"name": call["function"]["name"]}}]})
        for piece in pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks[-1]["choices"][0]["finish_reason"] = finish_reason
    chunks.append({"choices": [], "usage": usage})
    return [*(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode() for chunk in chunks), b"data: [DONE]\n\n"]


def pieces(text):
    return [text[at : at + 3] for at in range(0, len(text or ""), 3)]


@contextlib.contextmanager
def served(model):
    """With room for all of a smoke test's connections at once, which the standard server's queue of 5 lacks."""
    with mock.patch("socketserver.TCPServer.request_queue_size", 128), serving(model) as url:
        yield url


def outcome(model, *checks, **plan):
    with served(model) as url:
        return suite.run(Endpoint(url), Plan(checks, **{"timeout": 60, **plan}))


def smoke(model, *checks, **plan):
    """Each check by its name."""
    return {check["name"]: check for check in outcome(model, *checks, **plan)["checks"]}
