"""Bad input stops a run with one message, before any connection. The inventory's hosts refuse all connections."""

import json

import pytest
from support import CHECKOUT

from lab.drive import Run


@pytest.fixture
def inventory(tmp_path):
    path = tmp_path / "hosts.ini"
    path.write_text("[vllm]\na\nb\n[vllm:vars]\nansible_host=127.0.0.1\nansible_ssh_executable=/bin/false\n")
    return path


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({}, "No model was named"),
        ({"model": "minimax-2.5"}, "Did you mean 'minimax-m2.5'?"),
        ({"model": "galaxy.yml"}, "galaxy.yml cannot be used. 'namespace' is not a known key"),
    ],
)
def test_a_bad_model_is_said_once_for_the_whole_fleet(inventory, variables, said):
    run = Run("pivot", inventory, **variables).wait()

    assert run.status != 0
    assert said in run.output
    assert run.output.count("fatal:") == 1, run
    assert "Read the host's system" not in run.output


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"vllm_gateway_bind": "0.0.0.0"}, "Set vllm_gateway_api_key"),
        ({"vllm_gateway_bind": "0.0.0.0", "vllm_gateway_api_key": None}, "Set vllm_gateway_api_key"),
        ({"vllm_pivot_batches": 0}, "Give counts from 1 up"),
        ({"vllm_gateway_bind": "127.0.0.1\n    stats enable"}, "must be an IP address"),
        ({"vllm_service_address": "0.0.0.0"}, "must be a 127.x.x.x address"),
        ({"vllm_model_cache_dir": "/tmp/hub"}, "outside /tmp"),
        ({"vllm_pivot_max_hosts": 0}, "Give a whole number from 1 up"),
    ],
)
def test_unsafe_settings_are_refused(inventory, variables, said):
    run = Run("pivot", inventory, model="smollm2-135m", **variables).wait()

    assert run.status != 0
    assert said in " ".join(run.output.split())
    assert "Read the host's system" not in run.output


def test_an_empty_inventory_is_an_error_and_not_a_success(tmp_path):
    run = Run("pivot", tmp_path, model="smollm2-135m").wait()

    assert run.status != 0
    assert "The inventory has no hosts" in run.output


def test_a_misspelt_group_does_not_turn_remove_on_every_host(inventory):
    inventory.write_text("web\n[vlm]\na\n[all:vars]\nansible_host=127.0.0.1\nansible_ssh_executable=/bin/false\n")

    run = Run("remove", inventory).wait()

    assert run.status != 0
    assert "Rename vlm" in run.output
    assert "TASK" not in run.output


def test_a_step_of_a_switch_without_its_pivot_names_what_is_missing(tmp_path):
    task = {"modelops.vllm.vllm_release": {"state": "restored"}}
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))

    run = Run(str(tmp_path / "play.yml"), tmp_path / "none", cwd=CHECKOUT / "extensions/molecule/shared").wait()

    assert "missing required arguments: pivot" in run.output, run


def test_a_bad_search_space_stops_a_sweep(inventory):
    run = Run("sweep", inventory, model="smollm2-135m", sweep={"layouts": "tp1", "lenghts": "1k/1k"}).wait()
    assert run.status != 0
    assert "Did you mean 'lengths'?" in " ".join(run.output.split())
    assert "Read the host's system" not in run.output
