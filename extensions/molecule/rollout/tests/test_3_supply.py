"""Engines and weights on their way to real hosts, and off them."""

import json

from support import serving
from support.faulty_hub import FaultyHub, checkpoint
from support.wheel_index import NEW, OLD, WheelIndex

from lab.drive import shell, wait_for

ENGINES = "/opt/modelops-vllm/engines"
SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 2048}
CONFIG = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", "torch_dtype": "bfloat16", **SIZES}


def test_a_hub_that_names_a_commit_and_cannot_list_it_is_refused_before_any_install(fleet):
    hub = FaultyHub(checkpoint(1))
    hub.faults["tree"] = [(404, b"")] * 9

    with serving(hub) as url:
        run = fleet.run("pivot", fleet.hosts[0], model="a/b", vllm_model_endpoint=url, vllm_host_dir="/opt/bare")

    assert run.status != 0
    assert f"The files of a/b at {hub.COMMIT} cannot be listed" in " ".join(run.output.split()), run
    assert "-e revision=COMMIT" in " ".join(run.output.split())
    assert shell(fleet.hosts[0], "ls /opt") == "modelops-vllm"


def test_check_mode_names_the_code_that_a_repository_would_run(fleet):
    files = {**checkpoint(1), "config.json": json.dumps(CONFIG).encode(), "modeling_heron.py": b"print()"}
    given = {"model": "a/coded", "options": ["--check"]}
    with serving(FaultyHub(files)) as url:
        trusting, plain = (
            fleet.run("pivot", fleet.hosts[0], vllm_model_endpoint=url, vllm_pivot_extra_serve=serve, **given)
            for serve in ({"trust-remote-code": True}, {})
        )

    assert (trusting.outcomes, plain.outcomes) == (["would switch"], ["would switch"]), trusting
    assert ("modeling_heron.py" in trusting.output, "modeling_heron.py" in plain.output) == (True, False)


def test_two_hosts_get_the_same_while_the_index_moves_and_ssh_drops_and_prune_keeps_it(fleet):
    hosts = canary, other = fleet.hosts[0], fleet.hosts[2]
    index, hub = WheelIndex(), FaultyHub({**checkpoint(2, size=2 << 20), "config.json": json.dumps(CONFIG).encode()})
    hub.faults[hub.shards[0]] = [hub.stall(1 << 20), hub.stall(1 << 20)]

    def move_once_resolved(route):
        if route.startswith("/files/helper"):
            index.nightly[""] = NEW
            index.release("helper", "2.0")

    index.on_request = move_once_resolved
    with serving(index) as index_url, serving(hub) as hub_url:
        where = {"vllm_engine_index": index_url, "vllm_engine_package_index": f"{index_url}/simple"}
        stage = fleet.begin("stage", *hosts, model="a/b", engine="nightly", vllm_model_endpoint=hub_url, **where)
        wait_for(lambda: len(hub.offsets[hub.shards[0]]) == 2 or stage.process.poll() is not None)
        workers = "systemctl show -p CPUWeight -p IOWeight 'modelops-vllm-work-*.scope'"
        weights = shell(canary, workers).split()
        shell(canary, "systemd-run --on-active=1ms --timer-property=AccuracySec=1ms pkill -KILL -u ops sshd")
        wait_for(lambda: "out of reach" in stage.output or stage.process.poll() is not None)
        hub.closing.set()
        run = stage.wait()

    assert (run.status, run.outcomes) == (0, ["staged"] * 2), run
    assert weights == ["CPUWeight=10", "IOWeight=10"]
    assert hub.offsets[hub.shards[0]] == [0, 0, 1 << 20, 1 << 20]
    (staged,) = {shell(host, f"ls -d {ENGINES}/g{OLD[:12]}*/lib/*/site-packages/helper-*") for host in hosts}
    assert staged.endswith("helper-1.0.dist-info")

    before = shell(other, f"ls {ENGINES}; cp -a {ENGINES}/g{OLD[:12]}* {ENGINES}/old")
    pruned = fleet.run("prune", other)

    assert pruned.outcomes == ["pruned"], pruned
    assert f"removed engine {ENGINES}/old" in pruned.output
    assert shell(other, f"ls {ENGINES}") == before
    assert fleet.story(other) == ["blue"]
