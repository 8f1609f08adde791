"""How each family is asked to think, and what the `json` check makes of endless whitespace."""

import json
from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan
from support import DATA, needs_data
from support.scripted_vllm import FAMILIES, OTHER_FAMILIES, Model, smoke

EVERY_FAMILY = {**FAMILIES, **OTHER_FAMILIES}
MISTRAL = {"tokenizer-mode": "mistral", "reasoning-parser": "mistral"}


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_a_healthy_model_thinks_when_first_asked_in_its_own_way(family):
    found = smoke(Model(family), "fact", "reasoning", "tools", "json", serve=EVERY_FAMILY[family].serve)
    assert [each["status"] for each in found.values()] == ["pass"] * 4
    assert found["reasoning"]["usage"]["requests"] == 2


@pytest.mark.parametrize("family", OTHER_FAMILIES)
def test_a_model_that_thinks_in_no_way_fails(family):
    found = smoke(Model(family, lambda *_: {"reasoning": None}), "reasoning", serve=OTHER_FAMILIES[family].serve)
    assert found["reasoning"]["status"] == "fail"
    assert "has no reasoning" in found["reasoning"]["detail"]


@pytest.mark.parametrize("serve", [None, {"reasoning-parser": "a_plugin"}])
def test_the_way_is_found_for_a_server_whose_family_is_not_known(serve):
    found = smoke(Model("Mistral-Medium"), "reasoning", serve=serve)["reasoning"]
    assert (found["status"], found["detail"].startswith("With reasoning_effort,")) == ("pass", True)


def test_reasoning_that_is_lost_only_when_streamed_gets_no_second_chance():
    model = Model(fault=lambda _, request, __: request["stream"] and {"reasoning": None})
    found = smoke(model, "reasoning", serve=model.family.serve)["reasoning"]
    assert (found["detail"].startswith("The streamed reply has no reasoning"), len(model.requests)) == (True, 2)


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_that_refuses_every_way_fails_with_its_own_words(status):
    model = Model()
    found = smoke(lambda http: (status, b"no template") if http.json else model(http), "reasoning")["reasoning"]
    assert (found["status"], f"{status}: no template" in found["detail"]) == ("fail", True)


def test_an_older_mistral_model_is_given_the_prompt_that_it_ships_with(tmp_path):
    (tmp_path / "SYSTEM_PROMPT.txt").write_text("Draft first.[THINK]A draft.[/THINK]")
    model = Model("Magistral")
    assert smoke(model, "reasoning", serve=MISTRAL, weights=str(tmp_path))["reasoning"]["status"] == "pass"
    assert model.requests[0]["messages"][0]["content"] == [
        {"type": "text", "text": "Draft first."},
        {"type": "thinking", "thinking": "A draft.", "closed": True},
    ]


@needs_data
def test_the_reported_mistral_server():
    case, model = json.loads((DATA / "cases/mistral_server.json").read_text()), Model()
    model.family = replace(
        model.family,
        refuses=(case["refuses_requests_with"],),
        thinks=lambda request: all(request.get(name) == value for name, value in case["thinks_only_with"].items()),
    )
    assert [each["status"] for each in smoke(model, "fact", "reasoning", serve=MISTRAL).values()] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("name", "value", "is_chosen"),
    [
        *(("reasoning_effort", value, value == "low") for value in ("none", "no_think", "low")),
        *(("thinking", value, value is True) for value in (False, "false", True)),
    ],
)
def test_reasoning_is_left_out_where_the_server_turns_thinking_off(name, value, is_chosen):
    serve = {"reasoning-parser": "deepseek_v4", f"default-chat-template-kwargs.{name}": value}
    assert Plan(serve=serve).includes("reasoning") == is_chosen


@pytest.mark.parametrize(("model_type", "is_chosen"), [("gpt_oss", True), ("llama", False)])
def test_gpt_oss_reasons_though_no_option_says_so(tmp_path, model_type, is_chosen):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
    assert Plan(serve={}, weights=str(tmp_path)).includes("reasoning") == is_chosen


@pytest.mark.parametrize(
    ("beginning", "status"),
    [
        ('{\n"city":', "pass"),
        ('{"city": "Paris"', "pass"),
        ('{"city": "Paris", "size": "town",', "pass"),
        ('{"size": "town", "is_capital": true, "city": "Paris"}', "pass"),
        ("{", "warn"),
        ('{"name": "Paris",', "fail"),
        ('{"city": "Paris", "size": "large",', "fail"),
        ('{"city": "Paris", "size": "town"}', "fail"),
        ('{"city": "Par', "fail"),
        ("Here it is:", "fail"),
    ],
)
def test_json_that_ends_in_endless_whitespace_is_judged_by_its_beginning_and_not_asked_for_again(beginning, status):
    model = Model(fault=lambda *_: {"content": beginning + " \n\t" * 600, "finish_reason": "length"})
    assert (smoke(model, "json", serve=model.family.serve)["json"]["status"], len(model.requests)) == (status, 1)


@pytest.mark.parametrize("content", ['{"city": "Paris",\n  ', "\n" * 600])
def test_json_that_is_only_cut_off_or_never_begins_is_asked_for_again(content):
    model = Model(fault=lambda *_: {"content": content, "finish_reason": "length"})
    assert (smoke(model, "json", serve=model.family.serve)["json"]["status"], len(model.requests)) == ("fail", 2)


def test_the_json_question_names_every_key_and_no_value():
    model = Model()
    smoke(model, "json")
    question = model.requests[0]["messages"][0]["content"]
    properties = model.requests[0]["response_format"]["json_schema"]["schema"]["properties"]
    assert [word for word in (*properties, *properties["size"]["enum"]) if word in question] == list(properties)
