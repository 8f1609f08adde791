"""Bad input stops a run with the table and one message, before any connection."""

import json
import re
import sys

import pytest
import yaml
from support import CHECKOUT, run_module, serving

from lab.drive import Run

UNSAFE = [
    ({"vllm_gateway_bind": "0.0.0.0"}, "Set vllm_gateway_api_key"),
    ({"vllm_gateway_bind": "0.0.0.0", "vllm_gateway_api_key": None}, "Set vllm_gateway_api_key"),
    ({"vllm_gateway_bind": "::", "vllm_gateway_api_key": "9f2c41d07be85a36c1f49d20e7b3685a"}, "in clear text"),
    ({"vllm_gateway_extra_routes": ["/v1/*"]}, "Give whole paths"),
    ({"vllm_pivot_batches": 0}, "Give counts from 1 up"),
    ({"vllm_gateway_bind": "127.0.0.1\n    stats enable"}, "must be an IP address"),
    ({"vllm_service_address": "0.0.0.0"}, "must be a 127.x.x.x address"),
    ({"vllm_model_cache_dir": "/tmp/hub"}, "outside /tmp"),
    ({"vllm_pivot_max_hosts": 0}, "Give a whole number from 1 up"),
    ({"vllm_host_environment": {"https_proxy": "http://ops:hunter22@proxy"}}, "https_proxy holds a secret"),
    ({"vllm_pivot_env": {"https_proxy": "http://ops:hunter22@proxy"}}, "https_proxy holds a secret"),
    ({"vllm_gateway_apikey": "x"}, "Did you mean 'vllm_gateway_api_key'?"),
    ({"vllm_pivot_notify_url": "hooks.example.com/x"}, "is no web address"),
]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.system)


@pytest.fixture
def play(tmp_path):
    """Runs a playbook on hosts whose `ssh` only notes that it was called, and sees that it never is."""
    ssh = tmp_path / "ssh"
    ssh.write_text(f"#!/bin/sh\ntouch {tmp_path}/called\nexit 255\n")
    ssh.chmod(0o755)

    def run(playbook, *options, groups=None, **variables):
        children = {name: {"hosts": hosts} for name, hosts in (groups or {"vllm": dict.fromkeys("ab")}).items()}
        connection = {"ansible_host": "127.0.0.1", "ansible_ssh_executable": str(ssh)}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"children": children, "vars": connection}}))
        outcome = Run(playbook, tmp_path / "hosts.json", *options, **variables).wait()
        assert not (tmp_path / "called").exists(), outcome
        assert not re.search("undefined|has no attribute|Traceback|Unexpected", outcome.output), outcome
        return outcome

    return run


def words(run):
    return " ".join(run.output.split())


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        slow({}, "No model was named"),
        ({"model": "minimax-2.5"}, "Did you mean 'minimax-m2.5'?"),
        slow({"model": "galaxy.yml"}, "galaxy.yml cannot be used. 'namespace' is not a known key"),
    ],
)
def test_a_bad_model_ends_with_the_table_and_is_said_once_for_the_whole_fleet(play, variables, said):
    run = play("pivot", **variables)

    assert (run.status != 0, run.outcomes) == (True, ["refused", "refused"]), run
    assert re.search(r"^host +outcome +serving\na +refused +unknown\nb +refused", run.output, re.MULTILINE), run
    assert said in words(run)
    assert run.output.count("fatal:") == 1, run


def test_unsafe_settings_are_refused_each_in_its_hosts_row(play):
    hosts = {f"h{number}": variables for number, (variables, _said) in enumerate(UNSAFE)}

    run = play("pivot", groups={"vllm": hosts}, model="smollm2-135m")

    assert (run.status != 0, run.outcomes) == (True, ["refused"] * len(UNSAFE)), run
    assert [said for host, (_, said) in zip(hosts, UNSAFE) if said not in run.hosts[host]["notes"][0]] == [], run


@pytest.mark.parametrize(
    ("playbook", "option"),
    [
        ("pivot", "--tags=x"),
        ("pivot", "--skip-tags=untagged"),
        slow("status", "--tags=x"),
        slow("rollback", "--tags=x"),
        slow("sweep", "--tags=x"),
        slow("pivot", "--skip-tags=always"),
    ],
)
def test_a_part_of_a_run_cannot_be_picked_by_tags(play, playbook, option):
    run = play(playbook, option, model="smollm2-135m", sweep={"layouts": "tp1", "lengths": "64/64", "concurrency": 1})

    assert run.status != 0, run
    assert re.search("cannot pick from it|Run the whole playbook, without", words(run)), run


@pytest.mark.parametrize("option", ["--skip-tags=x", slow("--tags=all")])
def test_tags_that_leave_nothing_out_change_nothing(play, option):
    run = play("pivot", option)

    assert (run.outcomes, "No model was named" in words(run)) == (["refused", "refused"], True), run


@pytest.mark.parametrize(("file", "number"), [("begin", -1), slow("main", -2), slow("report", 0), ("report", -1)])
def test_a_run_that_starts_at_a_later_task_is_refused_plainly_or_runs_whole(play, file, number):
    task = yaml.safe_load((CHECKOUT / f"roles/vllm_pivot/tasks/{file}.yml").read_text())[number]["name"]

    # When it starts at a play's first task, Ansible gathers facts whatever the play says.
    run = play(
        "pivot",
        f"--start-at-task={task}",
        ansible_connection="local",
        ansible_become=False,
        ansible_python_interpreter=sys.executable,
    )

    assert run.status != 0, run
    assert "without --start-at-task" in words(run) or run.outcomes == ["refused", "refused"], run


@pytest.mark.system
def test_an_empty_inventory_is_an_error_and_not_a_success(tmp_path):
    run = Run("pivot", tmp_path, model="smollm2-135m").wait()

    assert run.status != 0
    assert "The inventory has no hosts" in run.output


def test_a_misspelt_group_does_not_turn_remove_on_every_host(play):
    run = play("remove", groups={"ungrouped": {"web": None}, "vlm": {"a": None}})

    assert run.status != 0
    assert "Rename vlm" in run.output
    assert "TASK" not in run.output


def test_a_step_of_a_switch_without_its_holder_names_what_is_missing():
    assert "missing required arguments: holder" in run_module("vllm_switch", step="restore")["msg"]


@pytest.mark.system
def test_a_bad_search_space_stops_a_sweep(play):
    run = play("sweep", model="smollm2-135m", sweep={"layouts": "tp1", "lenghts": "1k/1k"})
    assert run.status != 0
    assert "Did you mean 'lengths'?" in words(run)


@pytest.mark.system
def test_a_variable_is_the_users_own_if_the_inventory_uses_it_or_another_role_has_it(tmp_path):
    (tmp_path / "roles/theirs/defaults").mkdir(parents=True)
    (tmp_path / "roles/theirs/defaults/main.yml").write_text("vllm_host_users: []")
    ours = {"import_role": {"name": "modelops.vllm.vllm_pivot", "tasks_from": "plan"}}
    (tmp_path / "collections").symlink_to(CHECKOUT / "playbooks/collections")

    def plan(**variables):
        play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "roles": ["theirs"], "tasks": [ours]}
        (tmp_path / "site.yml").write_text(json.dumps([play]))
        with serving(lambda _request: (404, b"")) as hub:
            given = {"model": "minimax-m2.5", "hardware": "8x-b300", "tp": 2, "vllm_model_endpoint": hub}
            return Run(str(tmp_path / "site.yml"), tmp_path / "roles/theirs/tasks", **given).wait()

    assert plan(layout="tp{{ tp }}").hosts["localhost"]["fit"]["layout"] == "tp2"
    assert "The variable tp would be ignored" in plan().output
    assert "Did you mean 'vllm_pivot_waive'?" in plan(layout="tp{{ tp }}", vllm_pivot_waiv=[]).output


@pytest.mark.system
def test_a_slip_is_refused_outside_a_rollout_too(play):
    outcome = play("certificate", vllm_gateway_tls_certficate="/etc/tls.pem")
    assert (outcome.status != 0, "mean 'vllm_gateway_tls_certificate'?" in " ".join(outcome.output.split())) == (
        True,
        True,
    )
