"""A folder of weights, adapters and a template, with real units and the scripted engine."""

import pytest
import yaml

from lab.checkpoints import lora
from lab.client import session
from lab.drive import gateway, put, record, shell

FOLDER = "/srv/models/run 7"
SNAPSHOT = "/opt/modelops-vllm/hub/models--HuggingFaceTB--SmolLM2-135M-Instruct/snapshots/12fd25f7*"
TEMPLATE = b"{{ 7 * 7 }} {% raw %}\r\n\xc3\xa9"


@pytest.fixture
def profile(fleet, tmp_path):
    for host in fleet.hosts[:2]:
        shell(host, f"rm -rf /srv/models; mkdir /srv/models; cp -rL {SNAPSHOT} '{FOLDER}'; chmod -R a+rX /srv/models")
        for name, content in lora("/data/run 7").items():
            put(host, f"/srv/adapters/tone/{name}", content)
    (tmp_path / "chat.jinja").write_bytes(TEMPLATE)
    own = {"path": FOLDER, "adapters": {"tone": "/srv/adapters/tone"}, "files": ["chat.jinja"], "layout": "tp1"}
    (tmp_path / "own.yml").write_text(yaml.safe_dump({**own, "serve": {"chat-template": "chat.jinja"}}))
    return str(tmp_path / "own.yml")


def edit(host):
    shell(host, f"printf edited | dd of='{FOLDER}/model.safetensors' bs=1 seek=1000000 conv=notrunc status=none")


@pytest.mark.journey
def test_a_folder_is_served_and_once_overwritten_is_a_new_release_with_no_way_back(fleet, profile, tmp_path):
    host = fleet.hosts[0]
    run = fleet.run("pivot", host, model=profile)
    assert run.outcomes == ["switched"], run
    first = record(host)["current"]
    assert (
        shell(host, f"od -An -v -tx1 {first['release']['serve']['chat-template']}").split() == TEMPLATE.hex(" ").split()
    )
    asked = {"model": "tone", "prompt": "Hello"}
    assert session().post(f"{gateway(host)}/v1/completions", json=asked, timeout=9).json()["model"] == "tone"
    exported = tmp_path / "out/own.yml"
    assert fleet.run("export", host, vllm_pivot_export_file=str(exported)).outcomes == ["exported"]
    assert exported.with_name("chat.jinja").read_bytes() == TEMPLATE
    assert (same := fleet.run("pivot", host, model=str(exported))).outcomes == ["unchanged"], same

    edit(host)
    status = fleet.run("status", host)
    assert status.outcomes == ["drifted"], status
    assert "model.safetensors" in status.output
    unit = first["replicas"][0]["unit"]
    assert shell(host, f"systemctl restart {unit}; systemctl is-active {unit} || true") == "inactive"
    run = fleet.run("pivot", host, model=profile)
    assert run.outcomes == ["switched"], run
    assert record(host)["current"]["id"] != first["id"]
    back = fleet.run("rollback", host)
    assert back.outcomes == ["failed"], back
    assert "was overwritten, in model.safetensors" in " ".join(back.output.split())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        ("printf x >> config.json", "is not JSON"),
        ("echo >> tokenizer.json", "From that on lab21, it differs on lab22 in tokenizer.json"),
        ("truncate --size=100M model.safetensors", "model.safetensors has 104857600 bytes"),
        ("chmod 600 model.safetensors", "The account vllm cannot read"),
        ("rm *", "holds no model's files"),
    ],
)
def test_a_bad_copy_on_one_host_is_refused_before_any_host_changes(fleet, profile, spoil, cause):
    hosts = fleet.hosts[:2]
    shell(hosts[1], f"cd '{FOLDER}'; {spoil}")
    before = list(map(record, hosts))
    run = fleet.run("pivot", *hosts, model=profile)
    assert run.outcomes[1] == "refused", run
    assert cause in " ".join(run.output.split()), run
    assert list(map(record, hosts)) == before


def test_a_bare_folder_is_a_model_and_check_mode_and_a_prune_leave_it_as_it_is(fleet, profile):
    host, listing = fleet.hosts[1], "find /srv/models /srv/adapters -printf '%p %s %C@\\n' | sort"
    before = shell(host, listing)
    assert (run := fleet.run("pivot", host, options=["--check"], model=profile)).outcomes == ["would switch"], run
    assert (run := fleet.run("pivot", host, model=FOLDER)).outcomes == ["switched"], run
    assert fleet.story(host)[-1] == "run 7"
    assert fleet.run("pivot", host, model="green").outcomes == ["switched"]
    assert fleet.run("pivot", host).outcomes == ["switched"]
    assert fleet.run("prune", host).status == 0
    assert shell(host, listing) == before
