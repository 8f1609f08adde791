"""A host of its own, which the released version has pivoted."""

import json
import subprocess

import pytest
import yaml

from lab.client import Poller
from lab.drive import Run, gateway, lab, put, shell
from lab.hosts import Host
from lab.places import CHECKOUT

RELEASED = "b531771"
HOST = Host(24)
RUNS = "systemctl show -p InvocationID 'vllm-green-*' vllm-gateway"


@pytest.fixture
def released(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASED], cwd=CHECKOUT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASED}")
    (tmp_path / "released").mkdir()
    subprocess.run(["tar", "--extract"], input=archive.stdout, cwd=tmp_path / "released", check=True)
    return tmp_path / "released"


@pytest.fixture
def own_inventory(inventory, tmp_path):
    variables = yaml.safe_load((inventory / "hosts.yml").read_text())["vllm"]["hosts"]["lab21"]
    variables["vllm_pivot_catalogs"] = [str(inventory.parent / "models")]
    (tmp_path / "group_vars").symlink_to(inventory / "group_vars")
    (tmp_path / "hosts.json").write_text(json.dumps({"vllm": {"hosts": {HOST.name: variables}}}))
    lab("up", HOST)
    put(HOST, "/usr/local/bin/nvidia-smi", (CHECKOUT / "lab/nvidia_smi.py").read_text(), "755")
    yield tmp_path / "hosts.json"
    lab("down", HOST)


@pytest.mark.journey
def test_it_keeps_serving_rolls_back_through_its_old_history_and_switches(released, own_inventory):
    def run(playbook, **given):
        return Run(playbook, own_inventory, **given).wait()

    for model in ("blue", "green"):
        old = run("pivot", cwd=released, model=model)
        assert old.outcomes == ["switched"], old
    runs = shell(HOST, RUNS)

    with Poller(gateway(HOST), pause=0.2) as client:
        status, same = run("status"), run("pivot", model="green")
        assert (status.outcomes, same.outcomes) == (["recorded"], ["unchanged"]), same
        assert same.hosts[HOST.name]["serving"] == old.hosts[HOST.name]["serving"]
        assert shell(HOST, RUNS) == runs
        assert "has format 2" in " ".join(run("status", cwd=released).output.split())
        back, forth = run("rollback"), run("pivot", model="green")

    assert (back.outcomes, forth.outcomes) == (["switched"], ["switched"]), forth
    assert client.story == ["green", "blue", "green"]
