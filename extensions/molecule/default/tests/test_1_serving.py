"""The host after its first pivot, and a second that had nothing to do."""

import pytest

from lab.client import session
from lab.drive import Run, gateway, put, record, shell

# What vLLM does for its ranks, on a network of its own whose address is also the host's name.
RENDEZVOUS = """
import importlib.metadata, os, socket, subprocess
import torch.distributed
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
socket.sethostname("192.0.2.1")
for plugin in importlib.metadata.entry_points(group="vllm.general_plugins", name="modelops_vllm_bind"):
    plugin.load()()
address = os.environ.get("VLLM_HOST_IP", "192.0.2.1")
torch.distributed.init_process_group("gloo", init_method=f"tcp://{address}:1001", rank=0, world_size=1)
subprocess.run(["ss", "--no-header", "--listening", "--tcp", "--numeric"], check=True)
"""


@pytest.mark.parametrize("name", ["default", "smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct"])
@pytest.mark.journey
def test_the_model_answers_through_the_gateway(server, name):
    question = {
        "model": name,
        "temperature": 0,
        "messages": [{"role": "user", "content": "What is the capital of France?"}],
    }
    reply = session().post(f"{gateway(server)}/v1/chat/completions", json={**question, "max_tokens": 12}, timeout=120)
    assert "Paris" in reply.json()["choices"][0]["message"]["content"]


def assert_passed_every_check(deployment):
    gates = deployment["gates"]
    # The first release of its weights has nothing to be compared with until it has taken the load.
    drift = gates["smoke"].pop()
    assert (drift["name"], drift["status"]) == ("drift", "skipped")
    assert [check["name"] for check in gates["smoke"]] == ["fact", "code", "stream", "load", "decode"]
    assert gates["smoke again"][-1]["drift"] < 0.01
    assert {gate: {check["status"] for check in checks} for gate, checks in gates.items() if checks} == {
        gate: {"pass"} for gate in ("engine", "model", "weights", "start", "smoke", "bench", "smoke again")
    }
    assert [point["tok_s_user"] > 0 for point in deployment["points"]] == [True, True]


@pytest.mark.journey
def test_the_release_passed_every_check(server):
    assert_passed_every_check(record(server)["current"])


def test_the_repeated_pivot_restarted_nothing(server):
    starts = shell(
        server, "journalctl -o cat _PID=1 | grep -E '^Started vllm-(smollm2|gateway)' | cut -d- -f2,3 | cut -d. -f1"
    )
    assert starts.split() == ["gateway", "smollm2-135m"]


@pytest.mark.journey
def test_the_unit_is_what_an_operator_expects(server):
    current = record(server)["current"]
    unit, release = current["replicas"][0]["unit"], current["release"]
    pid = shell(server, f"systemctl show --value -p MainPID {unit}")
    environment = dict(
        line.split("=", 1) for line in shell(server, f"tr '\\0' '\\n' < /proc/{pid}/environ").splitlines()
    )
    as_the_service = f"nsenter --target {pid} --mount runuser -u vllm --"

    assert unit.startswith("vllm-smollm2-135m-tp1-r0-")
    assert "; enabled;" in shell(server, "systemctl status 'vllm-smollm2-*'")
    assert "Application startup complete" in shell(server, f"journalctl -u {unit}")
    assert shell(server, "systemd-analyze verify /etc/systemd/system/vllm-* 2>&1") == ""
    assert 0 < int(shell(server, f"stat -c %u /proc/{pid}")) < 1000
    assert int(shell(server, f"awk '/open files/ {{print $4}}' /proc/{pid}/limits")) > 1024
    assert environment["PATH"].startswith(f"{release['engine']['path']}/bin:")
    assert (environment["HF_HUB_OFFLINE"], environment["VLLM_NO_USAGE_STATS"]) == ("1", "1")
    assert (
        shell(
            server,
            f"{as_the_service} find {environment['HOME']} /opt/modelops-vllm/engines /run/lock -maxdepth 0 -writable",
        )
        == release["home"]
    )
    assert shell(server, f"ls {release['home']}/.cache") != ""


@pytest.mark.parametrize(("as_in_the_unit", "addresses"), [(True, {"127.0.0.1"}), (False, {"*", "192.0.2.1"})])
def test_the_units_variables_keep_torch_on_loopback(server, as_in_the_unit, addresses):
    current = record(server)["current"]
    variables = shell(server, f"systemctl show --value -p Environment {current['replicas'][0]['unit']}")
    put(server, "/tmp/rendezvous.py", RENDEZVOUS)
    python = f"env {variables * as_in_the_unit} {current['release']['engine']['path']}/bin/python -B"

    sockets = shell(server, f"unshare --map-root-user --net --uts {python} /tmp/rendezvous.py").splitlines()

    assert {line.split()[3].rpartition(":")[0] for line in sockets if line.startswith("LISTEN")} == addresses


def test_it_goes_to_the_other_model_and_back(server, inventory):
    there = Run("pivot", inventory, model="smollm2-360m").wait()
    other = record(server)["current"]
    back = Run("rollback", inventory).wait()

    assert (there.status, back.status) == (0, 0), (there, back)
    assert [each["release"]["name"] for each in (other, record(server)["current"])] == ["smollm2-360m", "smollm2-135m"]
    assert_passed_every_check(other)
