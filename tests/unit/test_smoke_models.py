"""The checks against scripted MiniMax, Kimi and GLM servers, with the faults that their users have reported."""

import itertools
import threading

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan
from support.scripted_vllm import FAMILIES, THOUGHT, Model, smoke

each_family = pytest.mark.parametrize("family", FAMILIES)
ALWAYS = ["fact", "code", "stream", "load", "decode", "drift"]
MTP = {"speculative-config": {"method": "mtp", "num_speculative_tokens": 3}}


def unparsed(message, _request, model):
    family = model.family
    return {"reasoning": None, "content": f"{family.begins}{THOUGHT}{family.ends}\n\n{message['content'] or ''}"}


def streamed(fault):
    return lambda message, request, model: request.get("stream") and fault(message, request, model)


def calling(name, arguments):
    return lambda message, _, model: message.get("tool_calls") and model.calling(name, arguments)


def judged(family, fault, name, **serve):
    return smoke(Model(family, fault), name, serve={**FAMILIES[family].serve, **serve})[name]


@pytest.mark.system
@each_family
def test_a_healthy_model_passes_all_that_its_profile_chooses(family):
    found = smoke(Model(family, context=131072), serve={**FAMILIES[family].serve, "max-model-len": "128K"})

    assert found.pop("drift")["status"] == "skipped"
    assert {name: each["status"] for name, each in found.items()} == dict.fromkeys(
        ["fact", "code", "stream", "reasoning", "tools", "json", "long_context", "load", "decode"], "pass"
    )
    assert found["reasoning"]["reasoning_chars"] == len(THOUGHT)
    assert found["fact"]["extract"] == "The capital of France is Paris."
    assert (found["load"]["usage"]["requests"], found["stream"]["usage"]["completion_tokens"]) == (16, 18)
    assert all(each["latency_s"] > 0 for each in found.values())


@each_family
@pytest.mark.parametrize(
    ("name", "fault", "said"),
    [
        ("fact", unparsed, "The reply leaks '<"),
        ("fact", lambda *_: {"reasoning": "!" * 99, "finish_reason": "length"}, "reasoning has a run of '!'"),
        ("fact", lambda *_: {"reasoning": "Wait, let me check. " * 30}, "reasoning has a loop"),
        ("fact", lambda *_: {"content": None, "finish_reason": "length"}, "had not ended after 16"),
        ("stream", streamed(unparsed), "The streamed reply leaks '<"),
        ("reasoning", streamed(unparsed), "The streamed reply leaks '<"),
        ("reasoning", lambda *_: {"reasoning": None}, "has no reasoning"),
        ("reasoning", streamed(lambda *_: {"content": None}), "streamed reply has reasoning and no content"),
        ("tools", lambda _, __, model: {"tool_calls": None, "content": model.family.call}, "The reply leaks"),
        ("tools", lambda *_: {"tool_calls": None, "content": "It is mild."}, "calls no tool"),
        ("tools", streamed(calling("get_weatherget_weather", '{"city": "Paris"}')), "has the wrong name"),
        ("tools", streamed(calling("get_weather", '{"city": "Par')), "arguments that are not JSON"),
        ("tools", calling("get_weather", '{"city": "Lyon"}'), "wrong arguments"),
        ("tools", calling("get_weather", "{}"), "wrong arguments"),
        ("tools", lambda *_: {"finish_reason": "stop"}, "its finish_reason is 'stop'"),
        ("tools", lambda message, *_: message["content"] and {"content": "No idea."}, "does not use the tool's result"),
        ("json", lambda *_: {"content": "Here it is: {}"}, "is not JSON"),
        ("json", lambda *_: {"content": '{"city": "Paris", "size": "big", "is_capital": true}'}, "the schema"),
        ("json", lambda *_: {"content": '{"city": "Paris", "size": "town", "is_capital": 1}'}, "the schema"),
    ],
)
def test_a_fault_fails_its_check(family, name, fault, said):
    found = judged(family, fault, name)
    assert found["status"] == "fail"
    assert said in found["detail"]


@each_family
def test_a_reply_that_spent_its_budget_on_thinking_is_asked_for_again(family):
    def slow(_message, request, _model):
        return request["max_tokens"] < 5000 and {"content": None, "reasoning": THOUGHT, "finish_reason": "length"}

    found = judged(family, slow, "reasoning")
    assert (found["status"], found["usage"]["requests"]) == ("pass", 4)


def test_the_older_name_of_the_reasoning_field_is_read_and_reported():
    found = judged("Kimi-K2.5", lambda *_: {"reasoning": None, "reasoning_content": THOUGHT}, "reasoning")
    assert found["status"] == "pass"
    assert f"{len(THOUGHT)} characters of reasoning in `reasoning_content`" in found["detail"]


@pytest.mark.system
def test_thinking_in_the_content_is_judged_by_the_parser_that_was_chosen():
    def appended(message, request, model):
        return {"reasoning": None, "content": "<think>" + unparsed(message, request, model)["content"]}

    def statuses(serve, *names):
        return {each["status"] for each in smoke(Model("MiniMax-M2.5", appended), *names, serve=serve).values()}

    by_design = {"reasoning-parser": "minimax_m2_append_think"}
    assert statuses(by_design, "fact", "stream", "reasoning", "tools", "json") == {"pass"}
    assert statuses({"reasoning-parser": "minimax_m2"}, "fact") == {"fail"}
    assert statuses({}, "fact") == {"warn"}
    assert statuses(None, "fact") == {"fail"}
    twice = smoke(Model(fault=lambda *_: {"reasoning": None, "content": "a</think>Paris</think>"}), serve=by_design)
    assert "leaks '</think>'" in twice["fact"]["detail"]


def test_with_speculation_a_streamed_call_that_breaks_now_and_then_is_caught():
    def sometimes():
        turns = itertools.count(1)
        return streamed(lambda _, __, model: next(turns) == 7 and model.calling("get_weather", '{"city"'))

    assert judged("GLM-5", sometimes(), "tools")["status"] == "pass"
    assert judged("GLM-5", sometimes(), "tools", **MTP)["status"] == "fail"


@pytest.mark.system
def test_code_that_is_wrong_only_when_streamed_fails_the_stream():
    def unindented(message, *_):
        return {"content": message["content"].replace("\n    ", "\n")}

    assert "Only when streamed" in judged("GLM-5", streamed(unindented), "stream")["detail"]
    assert judged("GLM-5", unindented, "stream")["status"] == "warn"


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [
        (lambda _, __, model: len(model.requests) == 11 and {"reasoning": "!" * 64}, "fail", "a run of '!'"),
        (lambda _, __, model: len(model.requests) == 11 and {"content": "It is Oslo."}, "fail", "Asked alone it knows"),
        (lambda *_: {"content": "the of, and the"}, "fail", "0 of 16"),
        (lambda message, *_: "Cairo" in message["content"] and {"content": "Giza."}, "warn", "14 of 16"),
    ],
)
def test_load_tells_corruption_from_ignorance(fault, status, said):
    found = judged("Kimi-K2.5", fault, "load")
    assert found["status"] == status
    assert said in found["detail"]


def test_the_checks_and_the_load_are_all_in_flight_together():
    model, everyone = Model(), threading.Barrier(8, timeout=20)

    def gathered(http):
        if http.json:
            everyone.wait()
        return model(http)

    found = smoke(gathered, "fact", "json", "load", load_concurrency=6)
    assert [each["status"] for each in found.values()] == ["pass"] * 3


@pytest.mark.parametrize(
    ("context", "share", "filled", "status"),
    [(131072, None, 32768, "fail"), (131072, 0.1, 13107, "pass"), (8192, None, 4096, "pass"), (8192, 1, 7936, "pass")],
)
def test_long_context_fills_its_share_and_catches_a_model_that_forgets_past_20000_tokens(
    context, share, filled, status
):
    def forgetful(_message, request, _model):
        return len(request["messages"][0]["content"].split()) > 20000 and {"content": "It is 12."}

    model = Model(fault=forgetful, context=context)
    assert smoke(model, "long_context", long_context_share=share)["long_context"]["status"] == status
    assert 0.9 * filled < len(model.requests[0]["messages"][0]["content"].split()) < 1.01 * filled


@pytest.mark.parametrize(
    ("drafts", "accepted", "status"), [(50, 90, "pass"), (50, 0, "fail"), (2, 0, "skipped"), (0, 0, "skipped")]
)
def test_acceptance_counts_only_what_was_drafted_during_the_check(drafts, accepted, status):
    model = Model()
    model.metrics = lambda: "".join(
        f'vllm:spec_decode_num_{name}_total{{engine="{engine}"}} {9000.0 + each * len(model.requests)}\n'
        for name, each in {"drafts": drafts, "accepted_tokens": accepted}.items()
        for engine in (0, 1)
    ).encode()
    assert smoke(model, "acceptance")["acceptance"]["status"] == status


@pytest.mark.parametrize(
    ("serve", "context", "added"),
    [
        ({"max-model-len": 2048}, 2048, []),
        ({}, 131072, ["long_context"]),
        ({"max_model_len": "auto"}, 131072, ["long_context"]),
        ({"tool-call-parser": "hermes"}, 8192, []),
        ({"tool-call-parser": "hermes", "enable-auto-tool-choice": "true"}, 8192, ["tools", "json"]),
        ({"reasoning-parser": "qwen3"}, 8192, ["reasoning", "json"]),
        ({"reasoning-parser": "qwen3", "default-chat-template-kwargs": '{"enable_thinking": false}'}, 8192, ["json"]),
        (MTP, 8192, ["acceptance"]),
        ({"speculative-config.method": "ngram"}, 8192, []),
    ],
)
def test_the_options_choose_the_checks(serve, context, added):
    assert sorted(Plan(serve=serve).suited(context)) == sorted(ALWAYS + added)


def test_a_brief_run_leaves_out_the_slow_checks_but_never_all_that_judge():
    assert list(smoke(Model(), serve=FAMILIES["GLM-5"].serve, brief=True)) == ["fact", "load", "drift"]
    assert list(smoke(Model(), "json", "drift", brief=True)) == ["json", "drift"]
