"""--check --diff, from a folder that is not the checkout, and a host without systemd."""

import pytest

from lab.drive import Run, lab, shell
from lab.hosts import Host
from lab.places import CHECKOUT

PIVOT = str(CHECKOUT / "playbooks/pivot.yml")
# Not the engine's own home, which it writes to as it serves, nor Ansible's scratch folder.
STATE = """
find /etc /opt /srv /usr /var/lib /var/cache/apt /run/modelops-vllm -path '/opt/modelops-vllm/home/*/*' -prune \\
  -o -path /var/lib/systemd/timers -prune -o -name watchdog.json -o -path /run/modelops-vllm \\
  -o -printf '%p %C@\\n' 2>/dev/null | sha256sum
systemctl show -p InvocationID 'vllm-smollm2*' vllm-gateway
"""


@pytest.fixture
def bare(inventory, tmp_path):
    host = Host(12)
    (tmp_path / "group_vars").symlink_to(inventory / "group_vars")
    (tmp_path / "hosts.ini").write_text(f"[vllm]\n{host.name}\n")
    lab("up", host)
    yield host, tmp_path / "hosts.ini"
    lab("down", host)


def test_on_a_bare_host(bare, tmp_path):
    host, inventory = bare
    before = shell(host, STATE)

    run = Run(PIVOT, inventory, "--check", "--diff", cwd=tmp_path, model="smollm2-135m").wait()

    assert run.status == 0, run
    for shown in (
        "Would install",
        "would be installed in",
        "+ExecStart=/usr/bin/env /opt",
        '"--max-model-len=2048"',
        "+frontend clients",
        "Would switch from nothing",
    ):
        assert shown in run.output
    assert shell(host, STATE) == before


def test_on_a_serving_host(server, inventory, tmp_path):
    before = shell(server, STATE)
    changes = {"vllm_pivot_extra_serve": {"disable-log-stats": False, "max-num-seqs": 7}, "vllm_gateway_port": 8079}

    run = Run(PIVOT, inventory, "--check", "--diff", cwd=tmp_path, model="smollm2-360m", **changes).wait()

    assert run.status == 0, run
    for shown in ('+    "--max-num-seqs=7"', f"+    bind {server.address}:8079", "Would switch from smollm2-135m"):
        assert shown in run.output
    # The engine's parser was asked, and knows that this flag has no --no- twin.
    assert "disable-log-stats" not in run.output
    assert shell(server, STATE) == before


def test_a_host_without_systemd_stops_the_run_before_it_changes(bare):
    host, inventory = bare
    before = shell(host, STATE)
    shell(host, "mv /run/systemd/system /run/systemd/hidden")

    run = Run("pivot", inventory, model="smollm2-135m").wait()

    shell(host, "mv /run/systemd/hidden /run/systemd/system")
    assert run.status != 0
    assert "This host does not run systemd" in run.output
    assert run.output.count("fatal:") == 1
    assert shell(host, STATE) == before
