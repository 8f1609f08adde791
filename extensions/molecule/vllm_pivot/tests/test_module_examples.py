"""The examples of the modules that need a host that serves."""

import pytest
from support import examples

from lab.client import ask
from lab.drive import gateway
from lab.roles import HOST, STANDIN, play

PAGES = [page for page in examples.MODULES if page.name in examples.NEED_A_HOST]
PLACES = {
    "0.35.0": STANDIN["vllm_engine_source"],
    "/srv/hub": "/opt/modelops-vllm/hub",
    "MiniMaxAI/MiniMax-M2.5": "HuggingFaceTB/SmolLM2-135M-Instruct",
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    keywords = {"hosts": "vllm", "become": True, "environment": "{{ vllm_host_environment }}"}
    return folder, play(examples.write_playbook(PAGES, folder, PLACES, **keywords), "vllm_pivot")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_an_example_runs_and_the_host_still_serves(page, outcome):
    examples.check(page, *outcome)
    assert ask(gateway(HOST)).source == "smollm2-135m"
