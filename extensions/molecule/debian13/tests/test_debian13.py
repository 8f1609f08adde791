from pathlib import Path

from lab.client import QUESTION, ask, session
from lab.drive import Run, gateway, lab, record, shell, wait_for
from lab.hosts import Host

HOST = Host(38)
INVENTORY = Path(__file__).parents[1] / "inventory"


def serving():
    keyed = session()
    keyed.headers["Authorization"] = "Bearer sk-lab"
    return ask(gateway(HOST), keyed).source


def test_the_tools_and_the_engine_run_on_this_systems_python():
    assert shell(HOST, ". /etc/os-release; echo $ID $VERSION_ID") == "debian 13"
    for folder in ("/opt/modelops-vllm/tools", record(HOST)["current"]["release"]["engine"]["path"]):
        assert shell(HOST, f"{folder}/bin/python --version").startswith("Python 3.13.")


def test_it_serves_those_who_have_the_key():
    refused = session().post(f"{gateway(HOST)}/v1/completions", json=QUESTION, timeout=10)
    assert (serving(), refused.status_code) == ("blue", 401)


def test_the_models_code_was_run_in_the_sandbox():
    smoke = {each["name"]: each["status"] for each in record(HOST)["current"]["gates"]["smoke"]}
    assert smoke["code"] == "pass"


def test_systemd_finds_no_fault_in_any_unit():
    assert shell(HOST, "systemd-analyze verify /etc/systemd/system/vllm-* 2>&1") == ""


def test_a_crash_is_diagnosed_and_rolled_back():
    run = Run("pivot", INVENTORY, model="bad", vllm_pivot_env={"STANDIN_FAULT": "crash"}).wait()
    assert (run.outcomes, serving()) == (["rolled back"], "blue"), run
    assert "No available memory for the cache blocks" in run.output


def test_a_switch_outlasts_a_power_cut():
    run = Run("pivot", INVENTORY, model="green").wait()
    assert (run.outcomes, serving()) == (["switched"], "green"), run
    lab("power-cycle", HOST)
    wait_for(lambda: serving() == "green")
