"""An environment of the operator's own, in which vLLM changes behind the collection's back."""

import pytest

from lab.client import ask
from lab.drive import gateway, lab, record, shell, wait_for
from lab.hosts import Host

HOST = Host(22)
PACKAGES = "/srv/own/lib/python3*/site-packages"
INSTALL = """
rm -rf /srv/own; python3 -m venv --without-pip /srv/own
/opt/modelops-vllm/tools/bin/uv pip install -q --no-cache --python /srv/own /srv/wheels/vllm-*+standin-*.whl
"""
UPGRADE = f"""
cd {PACKAGES}; mv vllm-0.0.1+standin.dist-info vllm-0.0.2.dist-info
printf nonsense > vllm/fault
"""


@pytest.fixture
def passed(fleet):
    """The deployment of `green` on that environment."""
    before = record(HOST)["current"]["id"]
    shell(HOST, INSTALL)
    run = fleet.run("pivot", HOST, model="green", engine="/srv/own")
    assert run.outcomes == ["switched"], run
    yield record(HOST)["current"]
    assert fleet.run("rollback", HOST, vllm_pivot_rollback_to=before).outcomes == ["switched"]


def test_an_upgrade_shows_in_status_fails_its_gates_and_is_not_started_by_a_boot(fleet, passed):
    (replica,) = passed["replicas"]
    shell(HOST, UPGRADE)

    status, run = fleet.run("status", HOST), fleet.run("pivot", HOST, model="green")

    assert (status.outcomes, run.outcomes) == (["drifted"], ["rolled back"]), run
    assert "vLLM 0.0.1+standin passed, and it now has 0.0.2" in status.hosts[HOST.name]["notes"][0]
    assert fleet.story(HOST) == ["blue", "green"]

    lab("power-cycle", HOST)

    fleet.wait_until(HOST, f"journalctl -b -u {replica['unit']} | grep -q 'no longer the build that passed'")
    assert shell(HOST, f"systemctl restart {replica['unit']}; pgrep -c -u vllm || true") == "0"
    wait_for(lambda: ask(gateway(HOST)).status == 503)


def test_the_same_build_installed_again_starts_and_a_sound_change_is_gated_as_another_release(fleet, passed):
    shell(HOST, f"{INSTALL} systemctl restart {passed['replicas'][0]['unit']}")
    wait_for(lambda: ask(gateway(HOST)).source == "green")
    assert fleet.run("pivot", HOST, model="green").outcomes == ["unchanged"]
    shell(HOST, f"cd {PACKAGES}; echo '# patched' >> vllm/cli.py")

    first, second, back = (fleet.run(playbook, HOST, model="green") for playbook in ("pivot", "pivot", "rollback"))

    assert (first.outcomes, second.outcomes, back.outcomes) == (["switched"], ["unchanged"], ["failed"]), back
    assert "no longer holds the build" in back.hosts[HOST.name]["notes"][0]
    known = record(HOST)
    assert known["history"][0]["id"] == passed["id"] != known["current"]["id"]
    assert known["current"]["replicas"][0]["port"] != passed["replicas"][0]["port"]
    lab("power-cycle", HOST)
    wait_for(lambda: ask(gateway(HOST)).source == "green")
