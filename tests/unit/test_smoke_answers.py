"""Wrong answers that look nearly right, each beside a right one that looks nearly wrong."""

import re

import pytest
from support.scripted_vllm import FAMILIES, Model, smoke

from lab.standin.answers import CAPITALS

SERVE = FAMILIES["GLM-5"].serve


def capitals(answer):
    def fault(_message, request, _model):
        country = re.search(r"capital of (\w+)", request["messages"][0]["content"])[1]
        return {"content": answer(country)}

    return Model(fault=fault)


def except_for(**answers):
    return capitals(lambda country: answers.get(country, CAPITALS[country]))


@pytest.mark.parametrize(
    "model",
    [
        capitals(lambda _: "Paris"),
        capitals(lambda _: "The capital of France is Paris."),
        capitals(lambda _: ", ".join(CAPITALS.values())),
        capitals(lambda country: f"{CAPITALS[country]}. The capital of Japan is Tokyo."),
        except_for(Japan="The capital of Italy is Rome.", Italy="The capital of Japan is Tokyo."),
        except_for(Japan="Kyoto", Egypt="Giza", Spain="Seville"),
    ],
)
def test_load_fails_one_answer_for_all_lists_crossed_answers_and_many_mistakes(model):
    assert smoke(model, "load")["load"]["status"] == "fail"


@pytest.mark.parametrize("users", [2, 3, 64])
def test_one_answer_for_all_fails_under_any_load(users):
    assert smoke(capitals(lambda _: "Paris"), "load", load_concurrency=users)["load"]["status"] == "fail"


@pytest.mark.parametrize(
    ("model", "status"),
    [
        (except_for(Russia="Moscow, once called the third Rome."), "pass"),
        (except_for(Egypt="I do not know."), "warn"),
        (except_for(Egypt="The capital of Egypt is Athens.", Japan="Kyoto"), "warn"),
    ],
)
def test_a_small_model_may_lack_a_fact_or_two(model, status):
    assert smoke(model, "load")["load"]["status"] == status


def test_a_list_of_capitals_does_not_pass_fact():
    assert smoke(capitals(lambda _: ", ".join(CAPITALS.values())), "fact")["fact"]["status"] == "fail"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("333", "pass"),
        ("17 x 23 = 340 + 51 = 391, and 391 - 58 = \\boxed{333}.", "pass"),
        ("**333** of the 391 nails are straight, about 85.2%. Check: 333 + 58 = 391.", "pass"),
        ("Three hundred and thirty-three.", "pass"),
        ("343 are straight.", "fail"),
        ("391 are straight.", "fail"),
        ("1,333", "fail"),
        ("333.5", "fail"),
        ("391 - 58 = 333, so 275 are straight.", "fail"),
        ("Most of them.", "fail"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_reasoning_must_arrive_at_the_sum(answer, status, stream):
    model = Model(fault=lambda _, request, __: {"content": answer if request["stream"] == stream else "333"})
    assert smoke(model, "reasoning", serve=SERVE)["reasoning"]["status"] == status


@pytest.mark.parametrize(
    ("name", "answer", "status"),
    [
        ("tools", "It is 23°C.", "pass"),
        ("tools", "It is 123 degrees.", "fail"),
        ("long_context", "It is 48,213.", "pass"),
        ("long_context", "It is 482137.", "fail"),
    ],
)
def test_a_number_counts_only_whole(name, answer, status):
    model = Model(fault=lambda message, *_: message["content"] and {"content": answer})
    assert smoke(model, name, serve=SERVE)[name]["status"] == status


@pytest.mark.system
def test_wrong_code_fails_the_stream_unless_the_code_check_is_left_out():
    model = Model(fault=lambda message, *_: "def " in message["content"] and {"content": "I cannot."})
    assert [smoke(model, *checks)["stream"]["status"] for checks in ([], ["fact", "stream"])] == ["fail", "warn"]


@pytest.mark.parametrize(("recalled", "status"), [("48213", "pass"), ("12", "fail")])
@pytest.mark.parametrize("serve", [None, {}])
def test_a_long_context_is_tried_though_no_option_names_it(serve, recalled, status):
    model = Model(fault=lambda message, *_: "secret" in message["content"] and {"content": recalled}, context=262144)
    assert smoke(model, serve=serve)["long_context"]["status"] == status
