"""Runs the examples of ansible-doc that need no host, and checks the others against the real argument specs."""

import importlib
import json
import shutil
import sys
from unittest import mock

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.modelops.vllm.plugins.action import vllm_rollout
from ansible_collections.modelops.vllm.plugins.filter.filters import FilterModule
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.catalog import stored_checkpoints
from ansible_collections.modelops.vllm.plugins.plugin_utils._sweep.results import FORMAT
from support import CHECKOUT, COLLECTIONS, FakeHub, examples, serving, stored
from support.samples import point
from support.scripted_vllm import Model, served

from lab import checkpoints
from lab.drive import Run

M25 = "MiniMaxAI/MiniMax-M2.5"
HOST_FREE = [page for page in examples.MODULES if page.name not in examples.NEED_A_HOST]
HOST_FREE += examples.FILTERS + examples.LOOKUPS
HOST = {"record": stored.load("record.json")}
SWEEP = {
    **{"format": FORMAT, "finished": "2026-12-01T10:15:00Z", "hosts": {}, "points": [point(hardware="b300")]},
    "model": {"repo": M25, "commit": FakeHub.COMMIT},
    "method": {"rounds": 10, "range_ratio": 0.8, "chat_template": False, "prompts": "random"},
}
RECIPE = {"model": {"model_id": "zai-org/GLM-5"}, "variants": {"fp8": {"model_id": "zai-org/GLM-5-FP8"}}}


def can_add(message, request, model):
    return {"content": "42"} if "12 + 30" in str(request["messages"]) else None


def furnish(folder):
    """The files and the cards that the examples speak of."""
    (folder / "ansible.cfg").write_text(
        f"[defaults]\ncollections_path = {COLLECTIONS}\n[connection]\npipelining = true\n"
    )
    (folder / "GLM-5.yaml").write_text(json.dumps(RECIPE))
    shutil.copyfile(CHECKOUT / "lab/nvidia_smi.py", folder / "nvidia-smi")
    (folder / "nvidia-smi").chmod(0o755)
    (compare,) = yaml.safe_load(next(page for page in HOST_FREE if page.name == "vllm_compare").examples)
    for name in compare["modelops.vllm.vllm_compare"].values():
        (folder / name).mkdir(parents=True)
        (folder / name / "results.json").write_text(json.dumps(SWEEP))


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    furnish(folder)
    with (
        serving(FakeHub(checkpoints.tiny(M25))) as hub,
        serving(lambda request: (404, b"")) as empty_hub,
        served(Model(fault=can_add)) as server,
    ):
        places = {"/srv/hub": folder / "hub", "http://127.0.0.1:8000": server, "http://127.0.0.1:8001": server}
        keywords = {
            "hosts": "localhost",
            "vars": {"host": HOST},
            "environment": {"PATH": f"{folder}:/usr/bin:/bin", "HF_ENDPOINT": hub, "HF_HOME": str(folder / "hf")},
            "module_defaults": {"modelops.vllm.vllm_fit": {"endpoint": empty_hub, "stored": stored_checkpoints([M25])}},
        }
        examples.write_playbook(HOST_FREE, folder, places, **keywords)
        run = Run("examples.yml", "localhost,", "-clocal", cwd=folder, ansible_python_interpreter=sys.executable).wait()
    return folder, run


@pytest.mark.long
@pytest.mark.parametrize("page", HOST_FREE, ids=lambda page: page.name)
def test_an_example_runs_and_gives_what_it_says(page, outcome):
    examples.check(page, *outcome)


def test_every_filter_has_a_page():
    assert {page.name for page in examples.FILTERS} == set(FilterModule().filters())


def validator_of(name):
    if name == "vllm_rollout":  # it runs on the controller
        return ArgumentSpecValidator(vllm_rollout.ActionModule.OPTIONS)
    module = importlib.import_module(f"ansible_collections.modelops.vllm.plugins.modules.{name}")
    with mock.patch.object(module, "Module", side_effect=SystemExit) as built, pytest.raises(SystemExit):
        module.main()
    rules = {key: value for key, value in built.call_args.kwargs.items() if key != "supports_check_mode"}
    return ArgumentSpecValidator(*built.call_args.args, **rules)


@pytest.mark.parametrize("name", examples.NEED_A_HOST)
def test_an_example_for_a_host_has_valid_arguments(name):
    page = next(page for page in examples.MODULES if page.name == name)
    validator = validator_of(name)

    uses = [task[page.action] or {} for task in yaml.safe_load(page.examples) if page.action in task]

    assert uses
    assert [message for arguments in uses for message in validator.validate(arguments).error_messages] == []
