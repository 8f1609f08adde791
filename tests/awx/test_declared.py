"""awx/ against AWX's rules, the catalog and the roles. Each rule is also shown to refuse something."""

import subprocess

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import catalog
from support import CHECKOUT
from support.awx_rules import (
    CREDENTIAL_TYPES,
    NODES,
    TEMPLATES,
    WORKFLOW,
    credential_type_faults,
    is_listed_playbook,
    launch_faults,
    questions,
    survey_faults,
)

from lab.drive import BIN, environment

SURVEYED = {name: each for name, each in {**TEMPLATES, WORKFLOW["name"]: WORKFLOW}.items() if questions(each)}
QUESTION = {"variable": "a", "question_name": "A", "type": "text", "required": False}
OPTIONS = {
    name: option
    for spec in CHECKOUT.glob("roles/*/meta/argument_specs.yml")
    for name, option in yaml.safe_load(spec.read_text())["argument_specs"]["main"]["options"].items()
}


@pytest.mark.parametrize("name", SURVEYED)
def test_a_survey_saves_and_launches_with_its_optional_questions_empty(name):
    template = SURVEYED[name]
    needed = {"model": "minimax-m2.5", "sweep": "minimax-m3-b300", "good": "0.35.0", "bad": "b" * 40}
    answers = {each["variable"]: needed.get(each["variable"], each.get("default", "")) for each in questions(template)}

    assert list(survey_faults(template["survey_spec"])) == []
    assert list(launch_faults(template, answers)) == []


@pytest.mark.parametrize("name", SURVEYED)
def test_a_survey_asks_for_real_variables_that_take_a_string(name):
    for question in questions(SURVEYED[name]):
        variable = {"sweep": "vllm_sweep_space", "good": "engine", "bad": "engine"}.get(
            question["variable"], question["variable"]
        )
        assert (OPTIONS.get(variable) or OPTIONS[f"vllm_pivot_{variable}"])["type"] in ("str", "raw")
        # Even an empty default would be sent with every launch, and would hide the inventory's value.
        assert question["required"] or "default" not in question
        if variable == "model":
            assert question["choices"] == ["", *sorted(catalog.entries())]


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ([], "no questions"),
        ([QUESTION, QUESTION], "a variable twice"),
        ([{**QUESTION, "required": "no"}], "a question's required"),
        ([{**QUESTION, "type": "boolean"}], "an unknown type"),
        ([{**QUESTION, "default": 1}], "the default's type"),
        ([{**QUESTION, "default": "$encrypted$"}], "a reserved default"),
        ([{**QUESTION, "type": "float", "max": 0.5}], "a limit that is no integer"),
        ([{**QUESTION, "type": "multiplechoice"}], "no choices"),
        ([{**QUESTION, "type": "multiplechoice", "choices": ["x"], "default": "y"}], "the default's choice"),
    ],
)
def test_the_rules_refuse_a_bad_survey(spec, fault):
    assert set(survey_faults({"name": "", "description": "", "spec": spec})) == {fault}


@pytest.mark.parametrize(
    ("name", "answers", "fault"),
    [
        ("vLLM sweep", {}, "sweep is missing"),
        ("vLLM pivot", {"model": "glm"}, "model cannot be 'glm'"),
        ("vLLM pivot", {"model": "glm-5", "speculative": True}, "speculative cannot be True"),
        ("vLLM prune", {"vllm_pivot_prune_keep": ""}, "vllm_pivot_prune_keep cannot be ''"),
        ("vLLM status", {"ansible_user": "root"}, "ansible_user is not asked for"),
        ("vLLM rollout", {"model": "glm-5", "vllm_pivot_resolved": {}}, "vllm_pivot_resolved is not asked for"),
    ],
)
def test_a_bad_launch_is_refused(name, answers, fault):
    assert list(launch_faults({**TEMPLATES, **SURVEYED}[name], answers)) == [fault]


@pytest.mark.parametrize("declared", CREDENTIAL_TYPES.values(), ids=CREDENTIAL_TYPES)
def test_a_credential_type_saves_and_feeds_a_secret_role_variable(declared):
    assert list(credential_type_faults(declared)) == []
    assert [field["secret"] for field in declared["inputs"]["fields"]] == [True]
    assert [OPTIONS[name]["no_log"] for name in declared["injectors"]["extra_vars"]] == [True]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"kind": "ssh"}, "the kind"),
        ({"injectors": {"vars": {}}}, "an unknown section"),
        ({"injectors": {"env": {"ANSIBLE_X": "{{ token }}"}}}, "a forbidden variable"),
        ({"injectors": {"extra_vars": {"a": "{{ tokn }}"}}}, "an injector's template"),
        ({"inputs": {"fields": [{"id": "token"}]}}, "a field's keys"),
        ({"inputs": {"fields": [{"id": "token", "label": "T"}] * 2}}, "an id"),
    ],
)
def test_the_rules_refuse_a_bad_credential_type(change, fault):
    assert list(credential_type_faults({**CREDENTIAL_TYPES["Hugging Face token"], **change})) == [fault]


def test_a_sync_finds_each_templates_playbook():
    assert [name for name, each in TEMPLATES.items() if not is_listed_playbook(each["playbook"])] == []
    assert not is_listed_playbook("awx/controller.yml")


def test_every_node_that_can_leave_a_host_switched_fails_into_the_rollback():
    failing = {name: node["failure_nodes"] for name, node in NODES.items() if "failure_nodes" in node}
    assert failing == {name: ["rollback"] for name in ("canary", "approve-fleet", "fleet")}


def test_the_workflows_own_variables_do_not_hide_a_nodes():
    own = {*WORKFLOW["extra_vars"], *(each["variable"] for each in questions(WORKFLOW))}
    assert own & {name for node in NODES.values() for name in node.get("extra_data", {})} == set()


def test_the_execution_environment_passes_ansible_builder(tmp_path):
    command = [BIN / "ansible-builder", "create", "-f", CHECKOUT / "awx/execution-environment.yml", "-c", tmp_path]
    subprocess.run([*command, "--output-filename=Containerfile"], env=environment(), check=True)

    required = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["requires_ansible"]
    written = (tmp_path / "Containerfile").read_text()
    assert f"ansible-core{required.removesuffix('.0')}" in written
    assert "ARG EE_BASE_IMAGE=" in written
