"""Every public variable, left empty or null. No host is contacted."""

import base64
import json
import re

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.plugin_utils import _variables
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import FACT, Outcome
from support import CHECKOUT, PUBLIC_VARIABLES, builders

from lab.drive import Run

ROLES = sorted(role.name for role in (CHECKOUT / "roles").iterdir())
FLEET = {"vllm": {"hosts": dict.fromkeys("abcd"), "vars": {"ansible_connection": "local"}}}


@pytest.fixture
def printed(tmp_path):
    """What a play prints once for each batch, as JSON."""

    def run(expression, inventory=(), keywords=(), **extra):
        task = {"debug": {"msg": f"<{{{{ ({expression}) | to_json | b64encode }}}}>"}, "run_once": True}
        play = {"hosts": "vllm", "gather_facts": False, "tasks": [task], **dict(keywords)}
        staging = {"hosts": "vllm", "gather_facts": False}  # Ansible has no hostvars before its first play
        (tmp_path / "play.yml").write_text(json.dumps([staging, play]))
        fleet = {"vllm": {**FLEET["vllm"], "vars": {**FLEET["vllm"]["vars"], **dict(inventory)}}}
        (tmp_path / "hosts.json").write_text(json.dumps(fleet))
        shared = CHECKOUT / "extensions/molecule/shared"
        outcome = Run(str(tmp_path / "play.yml"), tmp_path / "hosts.json", cwd=shared, **extra).wait()
        assert outcome.status == 0, outcome
        return [json.loads(base64.b64decode(text)) for text in re.findall(r"msg: <(\S+)>", outcome.output)]

    return run


@pytest.mark.system
def test_an_empty_variable_gives_what_no_variable_gives(printed):
    everything = f"query('modelops.vllm._variables', *{ROLES})"
    inventory = {"layout": "2xtp4", "vllm_service_gpus": [0, 1], "vllm_host_dir": "/srv/v", "vllm_gateway_api_key": "k"}
    names = [*PUBLIC_VARIABLES, "model", "layout", "speculative", "engine", "revision", "hardware", "sweep"]
    names.remove("vllm_pivot_report_file")  # the test's own

    (unset,) = printed(everything, inventory, vllm_pivot_report_file="")

    roles = dict(zip(ROLES, unset))
    assert (roles["vllm_pivot"]["layout"], roles["vllm_model"]["cache_dir"]) == ("2xtp4", "/srv/v/hub")
    assert (roles["vllm_gateway"]["api_key"], roles["vllm_service"]["drain_timeout"]) == ("k", 120)
    for empty in (" ", None):
        assert printed(everything, inventory, vllm_pivot_report_file=empty, **dict.fromkeys(names, empty)) == [unset]
    omitted = {**dict.fromkeys(names), "vllm_gateway_port": "{{ port | default(omit) }}", **inventory}
    assert printed(everything, omitted, vllm_pivot_report_file="") == [unset]


@pytest.mark.parametrize(
    ("playbook", "given", "batches"),
    [("pivot", "", ["b", "cd"]), pytest.param("rollback", [1], ["b", "c", "d"], marks=pytest.mark.system)],
)
def test_a_playbook_switches_in_the_policys_batches_and_empty_ones_keep_the_canary(printed, playbook, given, batches):
    plays = yaml.safe_load((CHECKOUT / f"playbooks/{playbook}.yml").read_text())
    switch = next({key: play[key] for key in ("hosts", "serial")} for play in plays if "serial" in play)
    wants = {"batches": _variables.read("vllm_pivot_batches", given, PUBLIC_VARIABLES["vllm_pivot_batches"])}
    fleet = {
        name: builders.attempt(name, Outcome.UNCHANGED if name == "a" else Outcome.STAGED, wants=wants)
        for name in "abcd"
    }
    assert printed("ansible_play_batch | join", {FACT: {"hosts": values.to_json(fleet)}}, switch) == batches


@pytest.mark.parametrize("empty", ["", None])
@pytest.mark.parametrize("role", ROLES)
def test_no_argument_spec_refuses_an_empty_variable(role, empty):
    specs = yaml.safe_load((CHECKOUT / "roles" / role / "meta/argument_specs.yml").read_text())["argument_specs"]
    for options in (entry["options"] for entry in specs.values()):
        optional = {name: option for name, option in options.items() if not option.get("required")}
        assert ArgumentSpecValidator(optional).validate(dict.fromkeys(optional, empty)).error_messages == []


def test_no_role_or_playbook_reads_a_public_variable_past_the_lookup():
    files = [*CHECKOUT.glob("playbooks/*.yml"), *CHECKOUT.glob("roles/*/[tv]*/*")]
    templates = [text for path in files for text in re.findall(r"\{[{%].*?[}%]\}|when: .*", path.read_text())]
    assert len(templates) > 100
    assert {name for text in templates for name in re.findall(r"(?<![\w'])vllm_\w+", text)} & {
        *PUBLIC_VARIABLES
    } == set()


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("vllm_pivot_batches", [], ["1", "2", "4", "8"]),
        ("vllm_pivot_batches", [None, ""], ["1", "2", "4", "8"]),
        ("vllm_pivot_batches", "[1, 25%]", ["1", "25%"]),
        ("vllm_pivot_batches", 3, ["3"]),
        ("vllm_pivot_take_back", "yes", True),
        ("vllm_service_gpus", "0, 1,", [0, 1]),
        ("vllm_service_drain_timeout", 0, 0),
        ("vllm_service_side_by_side", False, False),
        ("vllm_gateway_api_key", " \n", ""),
        ("vllm_gateway_api_key", 1234, "1234"),
    ],
)
def test_a_value_as_people_type_it(name, given, value):
    assert _variables.read(name, given, PUBLIC_VARIABLES[name]) == value


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("vllm_pivot_batches", "0"),
        ("vllm_pivot_batches", "null"),
        ("vllm_pivot_batches", [1, -1]),
        ("vllm_pivot_take_back", "maybe"),
        ("vllm_service_gpus", "all"),
        ("vllm_service_drain_timeout", "2m"),
        ("vllm_gateway_api_key", "None"),
        ("vllm_gateway_api_key", False),
        ("vllm_gateway_api_key", []),
    ],
)
def test_a_bad_value_is_refused_by_its_variables_name(name, given):
    with pytest.raises(Refusal, match=name):
        _variables.read(name, given, PUBLIC_VARIABLES[name])
