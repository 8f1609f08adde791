"""A profile's own checks."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._switch import jobs, steps
from ansible_collections.modelops.vllm.plugins.module_utils._switch.gates import Gates
from ansible_collections.modelops.vllm.plugins.module_utils._switch.nodes import SingleNode
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.gate_settings import gate_settings
from support import builders, still_host
from support.scripted_vllm import Model, smoke

ASK = {"messages": [{"role": "user", "content": "Greet {{ name }}"}]}
GREETS = {"name": "greets", "request": ASK, "assert": "contains(choices[0].message.content, '{{ name }}')"}


@pytest.mark.parametrize(
    ("edit", "status", "said"),
    [
        ({}, "pass", "1 of 1"),
        ({"request": {**ASK, "stream": True, "max_tokens": 20}}, "pass", "1 of 1"),
        ({"assert": ["usage.prompt_tokens > `0`", "usage.completion_tokens < `5`"]}, "fail", "< `5` is false"),
        ({"assert": "choices[0].message.tool_calls"}, "fail", "is null for the reply 'You said: Greet"),
        ({"assert": "length(choices[0].message.refusal)"}, "fail", "does not fit the reply"),
        ({"request": {"messages": [{"role": "user", "content": "<|im_end|>"}]}}, "fail", "leaks '<|im_end|>'"),
        (
            {"path": "/v1/completions", "request": {"prompt": "a</think>b", "max_tokens": 1}, "assert": "choices"},
            "pass",
            "1 of 1",
        ),
        ({"path": "/v1/completions", "request": {"prompt": "!" * 50, "max_tokens": 1}}, "fail", "a run of '!'"),
    ],
)
def test_a_custom_check_runs_beside_the_others(edit, status, said):
    custom = gate_settings("smoke", {"custom": [{**GREETS, **edit}]})["custom"]
    found = smoke(Model(), "fact", custom=custom)
    assert (found["fact"]["status"], found["greets"]["status"]) == ("pass", status)
    assert said in found["greets"]["detail"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"custom": [{**GREETS, "assert": "usage.total_tokens > 5"}]}, "numbers in `backticks`"),
        ({"custom": [{**GREETS, "assert": "!contain(id, 'x')"}]}, "Did you mean 'contains'"),
        ({"custom": [{**GREETS, "assert": "contains(id)"}]}, "takes 2 arguments"),
        ({"custom": [{**GREETS, "assert": []}]}, "one expression or a list"),
        ({"custom": [{**GREETS, "assert": True}]}, "one expression or a list"),
        ({"custom": [{**GREETS, "name": "fact"}]}, "cannot be called 'fact'"),
        ({"custom": [GREETS, GREETS]}, "cannot be called 'greets'"),
        ({"custom": [{**GREETS, "request": {"prompt": "x"}}]}, "no list of messages"),
        ({"custom": [{**GREETS, "path": "v1/score"}]}, "Begin it with a slash"),
        ({"custom": [{**GREETS, "path": "/v1/completions", "request": {"stream": True}}]}, "Only chat"),
        ({"custom": [{**GREETS, "asserts": "id"}]}, "asserts"),
        ({"custom": [{"name": "x"}]}, "missing required"),
        ({"custom": ["greets"]}, "In smoke"),
        ({"long_context_share": 50}, "at most 1"),
        ({"load_concurrency": 5000}, "above 256"),
        ({"drift_limit": 0}, "above zero"),
    ],
)
def test_bad_settings_are_refused_before_any_host_is_touched(settings, said):
    with pytest.raises(Refusal, match=said):
        gate_settings("smoke", settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"smoke": {"custom": [{**GREETS, "path": "/v1/completions", "assert": "contain(id, 'x')"}]}}, "no function"),
        ({"bench": {"prompts_file": "/absent/prompts.txt"}}, "prompts.txt cannot be read"),
    ],
)
def test_the_host_refuses_what_the_controller_could_not_check_before_it_stops_anything(host_paths, settings, cause):
    store, said = still_host.store(), []
    candidate = builders.deployment(builders.release(**settings))
    jobs.save_switch(store.host, jobs.Switch("mine", candidate, in_place=True))
    job = jobs.Job("start", "mine", jobs.Timeouts())
    with pytest.raises(Refusal, match=cause):
        steps.Steps(store, job, lambda *event: said.append(event), SingleNode, Gates()).start()
    assert said == []
