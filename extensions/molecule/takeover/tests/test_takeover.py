"""A hand-written unit holds every card and the public port. It survives each failure, and a commit replaces it."""

from pathlib import Path

import pytest

from lab.client import Poller, ask
from lab.drive import Run, gateway, lab, record, shell, wait_for
from lab.hosts import Host

INVENTORY = Path(__file__).parents[1] / "inventory"
HOST = Host(77)


def begin(*options, **variables):
    return Run("pivot", INVENTORY, *options, **{"vllm_service_take_over": "vllm.service", **variables})


def state_of(unit):
    return shell(HOST, f"systemctl is-active {unit} || true; systemctl is-enabled {unit} || true").split()


def answerers(client):
    return [source for source in client.story if source in ("by-hand", "blue", "bad")]


@pytest.fixture(autouse=True)
def _the_hand_written_unit_serves():
    if ask(gateway(HOST)).source != "by-hand":
        assert Run("remove", INVENTORY).wait().status == 0
        shell(HOST, "rm -f /run/modelops-vllm/lease.json; systemctl enable --now vllm")
        wait_for(lambda: ask(gateway(HOST)).source == "by-hand")


def test_a_unit_that_is_not_named_is_left_alone():
    run = begin(vllm_service_take_over="").wait()
    assert run.outcomes == ["failed"], run
    assert "vllm.service" in run.hosts[HOST.name]["notes"][0]
    half_a_name = begin(vllm_service_take_over="vllm").wait()
    assert "whole names of units" in half_a_name.output, half_a_name
    assert ask(gateway(HOST)).source == "by-hand"


@pytest.mark.journey
def test_a_failed_gate_brings_it_back():
    with Poller(gateway(HOST)) as client:
        run = begin(model="bad", vllm_pivot_env={"STANDIN_FAULT": "nonsense"}).wait()
    assert run.outcomes == ["rolled back"], run
    assert run.hosts[HOST.name]["serving"] == "vllm.service"
    assert answerers(client) == ["by-hand", "by-hand"]
    assert "service_unavailable 10" in client.story
    assert (state_of("vllm"), state_of("vllm-gateway")) == (["active", "enabled"], ["inactive", "disabled"])


def test_a_reboot_in_the_middle_of_the_switch_brings_it_back():
    run = begin(model="bad", vllm_pivot_env={"STANDIN_FAULT": "hang"})
    wait_for(lambda: "starting the workers" in run.output, 180)
    lab("power-cycle", HOST)
    assert run.wait().status
    wait_for(lambda: ask(gateway(HOST)).source == "by-hand")
    assert state_of("vllm-gateway") == ["inactive", "disabled"]


@pytest.mark.journey
def test_the_commit_disables_it_and_keeps_its_file():
    text = shell(HOST, "cat /etc/systemd/system/vllm.service")
    preview = begin("--check").wait()
    assert (preview.status, state_of("vllm")) == (0, ["active", "enabled"]), preview
    assert "Would switch" in preview.output, preview
    with Poller(gateway(HOST)) as client:
        run = begin().wait()
    assert run.outcomes == ["switched"], run
    assert answerers(client) == ["by-hand", "blue"]
    assert begin().wait().outcomes == ["unchanged"]
    lab("power-cycle", HOST)
    wait_for(lambda: ask(gateway(HOST)).source == "blue")
    assert state_of("vllm") == ["inactive", "disabled"]
    assert shell(HOST, "cat /etc/systemd/system/vllm.service") == text


def test_an_engine_edited_by_hand_is_named_and_replaced_by_a_clean_copy():
    assert begin().wait().outcomes == ["switched"]
    edited = record(HOST)["current"]["release"]["engine"]["path"]
    shell(HOST, f"echo 'DEBUG = True' >> {edited}/lib/*/site-packages/vllm/server.py")
    refused = begin().wait()
    assert refused.outcomes == ["failed"], refused
    assert "vllm/server.py" in refused.output
    with Poller(gateway(HOST)) as client:
        repaired = begin(vllm_engine_on_edit="repair").wait()
    assert repaired.outcomes == ["switched"], repaired
    assert client.story == ["blue"]
    clean = record(HOST)["current"]["release"]["engine"]["path"]
    assert "DEBUG" in shell(HOST, f"cat {edited}/lib/*/site-packages/vllm/server.py")
    assert "DEBUG" not in shell(HOST, f"cat {clean}/lib/*/site-packages/vllm/server.py")
