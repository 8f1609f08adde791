"""What playbooks/awx.yml creates. The modules check their own arguments, and the `awx` scenario applies it twice."""

import json

import pytest
from support.awx_apply import SITE, apply, prepared
from support.awx_rules import CREDENTIAL_TYPES, NODES, TEMPLATES, WORKFLOW

pytestmark = pytest.mark.long


def stored(api, kind, declared):
    """The fields of the object that `declared` names, in the form of awx/controller.yml."""
    (item,) = api.find(kind, name=declared["name"])
    found = {**item, "survey_spec": api.surveys.get(item["id"]), "extra_vars": json.loads(item.get("extra_vars", "{}"))}
    for name in {"project", "execution_environment"} & set(item):
        found[name] = api.objects[item[name]]["name"]
    of_the_site = {"organization", "inventory", "credentials", "simplified_workflow_nodes"}
    return {name: value if name in of_the_site else found.get(name) for name, value in declared.items()}


def node(api, identifier):
    (item,) = api.find("workflow_job_template_nodes", identifier=identifier)
    runs = api.objects[item["unified_job_template"]]
    found = {name: item.get(name) for name in ("identifier", "extra_data")}
    if runs["type"] == "job_template":
        found["unified_job_template"] = runs["name"]
    else:
        found["approval_node"] = {name: runs[name] for name in ("name", "description", "timeout")}
    for edge in ("success_nodes", "failure_nodes", "always_nodes"):
        found[edge] = [api.objects[each]["identifier"] for each in api.linked(item, edge)]
    return {name: value for name, value in found.items() if value}


def test_all_that_is_declared_arrives():
    api = prepared()
    run = apply(api, SITE)

    assert run.returncode == 0, run.stdout + run.stderr
    kinds = {"credential_types": CREDENTIAL_TYPES, "job_templates": TEMPLATES, "workflow_job_templates": {0: WORKFLOW}}
    for kind, declared in kinds.items():
        assert [stored(api, kind, each) for each in declared.values()] == list(declared.values())
    assert {name: node(api, name) for name in NODES} == NODES
    (pivot,) = api.find("job_templates", name="vLLM pivot")
    assert sorted(api.objects[each]["name"] for each in api.linked(pivot, "credentials")) == ["GPU hosts", "Hub"]
    assert api.objects[pivot["inventory"]]["name"] == SITE["vllm_awx_inventory"]
    assert api.objects[pivot["project"]]["scm_url"] == SITE["vllm_awx_scm_url"]
    assert api.objects[pivot["execution_environment"]]["image"] == SITE["vllm_awx_image"]


def test_missing_settings_are_named_before_anything_is_written():
    api = prepared()
    run = apply(api, {"vllm_awx_inventory": "GPU fleet"})

    assert (run.returncode != 0, api.writes) == (True, [])
    assert "Give vllm_awx_scm_url, vllm_awx_image with -e" in run.stdout
