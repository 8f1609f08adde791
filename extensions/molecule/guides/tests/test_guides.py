"""The guides that follow the first pivot, from the tarball in an empty folder. Each test goes on from the last."""

import json
import re

import pytest
import yaml
from support import FakeHub, awx_apply, builds, manual, serving
from support.wheel_index import WheelIndex

from lab import checkpoints, wheels
from lab.drive import record, shell
from lab.hosts import Host
from lab.places import CHECKOUT, SSH_KEY
from lab.roles import STANDIN

HOSTS = ONE, TWO = [Host(84), Host(85)]
NAMES = {
    "gpu1.example.com": ONE.name,
    "gpu1": ONE.name,
    "gpu2": TWO.name,
    "model=minimax-m2.5": "model=models/trial.yml",
}
ASKED = r"^lab\d+ .*? ({})  "


def outcomes(said, *known):
    return re.findall(ASKED.format("|".join(known)), said, re.MULTILINE)


def guide(page, **more):
    return manual.sections(page, {**more, **NAMES})


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    operator, first = manual.Operator(tmp_path_factory.mktemp("home"), ONE), guide("first-pivot.md")
    operator.types(first["Install"] + first["Describe the hosts and the model"])
    lab = yaml.safe_load((CHECKOUT / "inventory/lab/group_vars/vllm.yml").read_text()) | STANDIN
    lab |= {"ansible_ssh_private_key_file": str(SSH_KEY), "vllm_host_require_gpus": True}
    fleet = operator.folder / "inventory/fleet"
    (fleet / "group_vars/vllm.yml").write_text(yaml.safe_dump(lab))
    (fleet / "hosts.yml").write_text(yaml.safe_dump({"vllm": {"hosts": {host.name: None for host in HOSTS}}}))
    return operator


def test_taking_over(operator):
    assert outcomes(operator.types(guide("takeover.md")[""]), "switched") == ["switched"] * 2
    assert shell(ONE, "systemctl is-enabled vllm.service || true") == "disabled"


def test_day_to_day(operator):
    said = {heading: operator.types(script) for heading, script in guide("day-to-day.md").items() if script}
    assert outcomes(said["Take a host out for maintenance"], "drained", "resumed") == ["drained", "resumed"]
    assert outcomes(said["Restart the model"], "restarted", "switched") == ["restarted"] * 2
    assert "Starting vLLM server" in said["Read the log"]
    assert "driver update" in said["See who changed what"]


def test_recovery(operator):
    before = record(ONE)["current"]["id"]
    shell(ONE, "rm /var/lib/modelops-vllm/record.json")
    assert outcomes(operator.types(guide("recovery.md")[""]), "drifted") == ["drifted"]
    assert record(ONE)["current"]["id"] == before


def test_monitoring(operator):
    here = {"prometheus.example.com": TWO.name}
    operator.types(guide("monitoring.md", **here)[""])
    targets = json.loads(shell(TWO, "cat /etc/prometheus/vllm/vllm-targets.json"))
    assert [each["labels"]["host"] for each in targets] == [ONE.name, TWO.name]


def test_sweeps(operator):
    small = {"model: minimax-m2.5": "model: models/trial.yml", "[1k/1k, 8k/1k]": "16/8", "[tp4, tp8-ep]": "tp1"}
    small |= {"1-64": "1-2", 'dp8-ep, concurrency: "128,256"': '2xtp1, concurrency: "2"'}
    small |= {"--limit b300": f"--limit {ONE.name}", "minimax-m3-b300": "space.yml"}
    sweeps = guide("sweeps.md", **small)
    operator.types(sweeps["The search space"] + sweeps[""])
    (results,) = operator.folder.glob("sweep-results/*/results.json")
    assert len(json.loads(results.read_text())["points"]) == 3
    said = operator.types(re.sub("sweep-results/[AB]", str(results.parent), sweeps["Comparing two runs"]))
    assert "2xtp1" in said


def test_closed_networks_and_pruning(operator, tmp_path):
    hub, index = FakeHub(checkpoints.tiny("MiniMaxAI/MiniMax-M2.5")), WheelIndex()
    wheels.pack_standin(wheel := tmp_path / f"vllm-0.36.0-{wheels.TAG}.whl", [])
    index.packages[wheel.name] = wheel.read_bytes()
    with serving(hub) as hub.url, serving(index) as index.url:
        ours = {"https://hub.example.com": hub.url, "https://packages.example.com": index.url}
        ours["-e engine="] = "-e layout=tp1 -e vllm_engine_kernels=never -e engine="
        operator.types(guide("closed-networks.md", **ours, **{"model=minimax-m2.5": "model=acme/tiny"})["Mirrors"])
    (operator.folder / "inventory/fleet/group_vars/all.yml").unlink()
    assert record(ONE)["current"]["release"]["engine"]["version"] == "0.36.0"

    pruning = guide("pruning.md")
    (operator.folder / "inventory/other").write_text("")
    assert len(outcomes(operator.types("".join(pruning.values())), "unchanged", "pruned", "would prune")) == 5


def test_accuracy(operator):
    script = guide("accuracy.md")["Ask your own questions"]
    assert outcomes(operator.types(script), "switched", "evaluated") == ["switched", "switched", "evaluated"]


def test_bisecting(operator, tmp_path):
    history = builds.commits(3)
    index = builds.index_of(dict(zip(history, ["", "crash", "crash"])), tmp_path)
    with serving(index) as index.url, serving(builds.compare(history)) as api:
        places = f"-e vllm_engine_index={index.url} -e vllm_pivot_bisect_api={api} -e vllm_engine_kernels=never"
        operator.types(guide("bisecting.md", GOOD_COMMIT=history[0], BAD_COMMIT=f"{history[2]} {places}")[""])
    assert "No available memory" in (operator.folder / f"bisect-{history[1][:12]}.md").read_text()


def test_groups(operator):
    ours = {"bond1": "lo", "model=glm-5 --limit": "model=models/trial.yml -e layout=pp2 --limit"}
    assert "tp8-pp2" in operator.types(guide("groups.md", **ours)[""])
    assert [record(host)["current"]["release"]["layout"] for host in HOSTS] == ["pp2"] * 2


def test_awx(operator):
    api = awx_apply.prepared()
    with serving(api) as url:
        operator.types(
            guide("awx.md")["Setting up"],
            CONTROLLER_HOST=url,
            CONTROLLER_OAUTH_TOKEN="secret",
            ANSIBLE_COLLECTIONS_PATH=f"{operator.home}/.ansible/collections:{awx_apply.collections()}",
        )
    assert api.find("job_templates", name="vLLM pivot")
