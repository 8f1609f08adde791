"""An operator's week, from the tarball in an empty folder. Only the manual's commands and printed ones are typed."""

import json
import os
import re
import shlex

import pytest
import yaml
from support import manual, serving
from support.wheel_index import NEW, OLD, WheelIndex

from lab import wheels
from lab.drive import GATEWAY_PORT, put, record, shell
from lab.hosts import Host
from lab.places import CHECKOUT, SSH_KEY
from lab.roles import STANDIN

HOSTS = ONE, TWO, THREE = [Host(81), Host(82), Host(83)]
NEWEST = "c" * 40
NAMES = {
    "gpu1.example.com:8000": f"{ONE.address}:{GATEWAY_PORT}",
    "    gpu1.example.com:\n```": "    gpu1.example.com:\n    gpu2.example.com:\n```",
    **{f"gpu{number}.example.com": host.name for number, host in enumerate(HOSTS, 1)},
}
LAB_ONLY = ("vllm_pivot_default_engine", "vllm_engine_cache_dir", "vllm_monitoring_host")
PACKAGES = "ls -d {}/lib/*/site-packages/*.dist-info | xargs -n1 basename"
# Logs and caches of the distribution are left out.
FILES = (
    "find / -xdev ( -path /var/log -o -path /var/cache -o -path /var/lib/dpkg -o -path /var/lib/apt ) -prune -o -print"
)
THE_REST = """
find /run /dev/shm /tmp -maxdepth 1 -name '*vllm*'
getent passwd | cut -d: -f1,5; getent group | cut -d: -f1
systemctl list-unit-files --plain --no-legend | cut -d' ' -f1
systemctl list-units --all --plain --no-legend 'vllm*' 'modelops*'
"""
# What packages make when they are installed.
THEIRS = r"haproxy|__pycache__|^/etc/alternatives|^/var/lib/systemd"


def publish(index, commit, folder):
    """Makes the scripted engine, with one package that it needs, the nightly."""
    wheel = folder / f"vllm-0.1.dev1+g{commit[:9]}-{wheels.TAG}.whl"
    wheels.pack_standin(wheel, ["helper<3"])
    index.builds[commit, ""], index.nightly[""] = (wheel.name, wheel.read_bytes()), commit


def release(host):
    return record(host)["current"]["release"]


def state(host):
    return record(host)["current"]["id"], shell(host, PACKAGES.format(release(host)["engine"]["path"])).split()


def survey(host):
    """Its files, accounts and units, apart from those of the distribution's packages."""
    packaged = {path.removeprefix("/usr") for path in shell(host, "cat /var/lib/dpkg/info/*.list").splitlines()}
    found = shell(host, shlex.join(FILES.split()) + THE_REST).splitlines()
    return {line for line in found if line.removeprefix("/usr") not in packaged and not re.search(THEIRS, line)}


@pytest.fixture
def world():
    index, posted = WheelIndex(), []
    with serving(index) as index.url, serving(lambda request: posted.append(request.json) or b"ok") as webhook:
        yield index, webhook, posted


def test_a_week(tmp_path, world):
    index, webhook, posted = world
    operator, week = manual.Operator(tmp_path, ONE), manual.sections("releases.md", NAMES)
    lab = yaml.safe_load((CHECKOUT / "inventory/lab/group_vars/vllm.yml").read_text()) | STANDIN
    lab = {name: value for name, value in lab.items() if name not in LAB_ONLY}
    own = {
        "vllm_engine_index": index.url,
        "vllm_engine_package_index": f"{index.url}/simple",
        "vllm_engine_kernels": "never",
    }
    own |= {"ansible_ssh_private_key_file": str(SSH_KEY), "vllm_pivot_notify_url": f"{webhook}/s3cr3t"}
    for host in HOSTS:
        (path := operator.folder / f"inventory/fleet/host_vars/{host.name}.yml").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(yaml.safe_dump(lab | own))
    bare = survey(THREE)
    publish(index, OLD, tmp_path)
    operator.types("".join(manual.sections("first-pivot.md", NAMES).values()))
    operator.types(week["Leave it running"])

    # The sweep has replicas, and what it prints ships them to both hosts, without its own short context.
    said = operator.types(week["Find the best layout, and ship it"])
    results = json.loads(next(operator.folder.glob("sweep-results/*/results.json")).read_text())
    assert {(each["layout"], each["gpus"]) for each in results["points"]} == {("tp1", 1), ("2xtp1", 2)}
    (command,) = re.findall(r"^    (ansible-playbook .*)$", said, re.MULTILINE)
    operator.types(command)
    assert [release(host)["serve"]["max-model-len"] for host in (ONE, TWO)] == [2048] * 2
    # The scripted engine is fastest on one card, so the operator chooses two replicas after all.
    operator.types(command.replace("layout=tp1", "layout=2xtp1"))
    targets = json.loads((operator.folder / "prometheus/vllm-targets.json").read_text())
    assert [each["labels"]["release"] for each in targets] == [state(ONE)[0]] * 4

    publish(index, NEW, tmp_path)
    index.release("helper", "2.0")
    said = operator.types(week["Move only the engine"])
    assert "will change package helper: 1.0 -> 2.0" in said
    assert "\n    package helper: 1.0 -> 2.0" in said
    assert [(release(host)["layout"], release(host)["engine"]["source"]) for host in (ONE, TWO)] == [("2xtp1", NEW)] * 2

    shipped = state(ONE)
    said = operator.types(week["Write the release down"])
    assert re.findall(r"^lab\d+ .* (exported|recorded|unchanged|switched) ", said, re.MULTILINE) == [
        *("exported", "recorded", "unchanged", "unchanged")
    ]
    assert (tmp_path / "key").read_text().strip() not in (operator.folder / "production.yml").read_text()

    publish(index, NEWEST, tmp_path)
    index.release("helper", "2.5")
    operator.types(week["Add a host"])
    assert state(THREE) == shipped

    shell(TWO, "for home in /opt/modelops-vllm/home/*/; do echo nonsense > $home/fault-trial; done")
    operator.types(week["Leave it running"], status=1)
    assert (posted[-1]["ok"], posted[-1]["hosts"][TWO.name]["outcome"]) == (False, "failed")
    said = operator.types("ansible-playbook modelops.vllm.status -vvv")
    assert f"{TWO.name}: failed its verify" in said
    assert "s3cr3t" not in said
    shell(TWO, "rm /opt/modelops-vllm/home/*/fault-*")
    operator.types(week["Leave it running"])
    assert "failed its verify" not in operator.types("ansible-playbook modelops.vllm.status")

    said = operator.types(week["Take it all away"])
    listed, removed = (set(re.findall(rf"{verb} ([^,\n]*)", said)) for verb in ("would remove", "removed"))
    assert listed == removed
    left = survey(THREE) - bare
    assert left
    assert {path for path in left if not path.startswith("/srv/hub")} == set()

    # On a host that is bare again, the export gives the same, unless the index has replaced a file.
    again = "ansible-playbook modelops.vllm.certificate\nansible-playbook modelops.vllm.pivot -e model=production.yml"
    index.release("helper", "2.0", (), {"helper/more.py": ""})
    assert "Hash mismatch for `helper==2.0`" in operator.types(again, status=1)
    index.release("helper", "2.0")
    operator.types(again)
    assert state(THREE) == shipped

    operator.types(week["Take it all away"].replace(THREE.name, f"{THREE.name} -e vllm_pivot_uninstall_weights=true"))
    assert (survey(THREE) - bare - {"/srv/hub"}, bare - survey(THREE)) == (set(), set())


def test_a_workstation_serves_itself(tmp_path):
    put(THREE, f"/home/ops/empty/{(tarball := manual.build_tarball(tmp_path)).name}", tarball.read_bytes())
    lab = yaml.safe_load((CHECKOUT / "inventory/lab/group_vars/vllm.yml").read_text())
    passed_on = {name: os.environ[name] for name in lab["lab_passed_on"] if name in os.environ} | lab[
        "lab_certificates"
    ]
    # The lab's hosts share one loopback, so this one keeps to its own address.
    own = {**STANDIN, "vllm_monitoring_host": "", "vllm_host_environment": passed_on, "vllm_gateway_port": GATEWAY_PORT}
    own |= dict.fromkeys(("vllm_gateway_bind", "vllm_service_address"), THREE.address)
    put(THREE, "/home/ops/empty/workstation/host_vars/localhost.yml", json.dumps(own))
    script = manual.sections("workstation.md", {"127.0.0.1:8000": f"{THREE.address}:{GATEWAY_PORT}"})[""]
    put(THREE, "/home/ops/guide.sh", "".join(f"export {name}={value}\n" for name, value in passed_on.items()) + script)

    shell(THREE, "apt-get -qq update; apt-get -qq install curl python3-venv; chown -R ops /home/ops")

    said = shell(THREE, "runuser -l ops -c 'cd empty; LC_ALL=C.UTF-8 bash -e ../guide.sh' < /dev/null")

    assert "The capital of France is Paris." in said
    assert re.findall(r"^localhost .* (switched|uninstalled) ", said, re.MULTILINE) == ["switched", "uninstalled"]
