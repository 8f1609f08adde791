"""The catalog's large models, with their real profiles and geometry. Cards, weights and server are make-believe."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import FakeHub, serving

from lab.checkpoints import tiny
from lab.client import ask
from lab.drive import Run, gateway, record, shell
from lab.hosts import Host

RTX, B300, SERVING = Host(21), Host(22), Host(23)
SHARDS = {
    "MiniMaxAI/MiniMax-M2.5": 125,
    "nvidia/Kimi-K2.5-NVFP4": 2,
    "MiniMaxAI/MiniMax-M3-MXFP8": 2,
    "Inferact/MiniMax-M3-EAGLE3": 1,
}


@pytest.fixture
def hub():
    # The load client needs a tokenizer that works.
    tokenizer = shell(RTX, "cat /opt/modelops-vllm/hub/models--*SmolLM2*/snapshots/*/tokenizer.json").encode()
    repos = {repo: FakeHub({**tiny(repo, count), "tokenizer.json": tokenizer}) for repo, count in SHARDS.items()}
    with serving(
        lambda request: next(each for name, each in repos.items() if f"/{name}/" in request.route)(request)
    ) as url:
        yield url


def received(host):
    """The server's arguments and environment, from its process."""
    (replica,) = record(host)["current"]["replicas"]
    pid = shell(host, f"systemctl show --value -p MainPID {replica['unit']}")
    argv, env = (shell(host, f"cat /proc/{pid}/{name}").strip("\0").split("\0") for name in ("cmdline", "environ"))
    options = dict(word[2:].partition("=")[::2] for word in argv if word.startswith("--"))
    return argv[argv.index("serve") + 1], options, dict(pair.split("=", 1) for pair in env)


def test_the_headline_commands(inventory, hub):
    def pivot(host, *options):
        run = Run("pivot", inventory, f"--limit={host.name}", *options, vllm_model_endpoint=hub).wait()
        assert (run.status, run.outcomes) == (0, ["switched"]), run
        return run

    shell(B300, "touch /etc/lab-b300")
    with ThreadPoolExecutor() as pool:
        on_b300 = pool.submit(pivot, B300, "-e", "model=minimax-m3", "-e", "speculative=true")
        kimi = pivot(RTX, "-e", "model=kimi-k2.5-nvfp4")
        pivot(RTX, "-e", "model=minimax-m2.5")

    assert "nothing keeps serving" not in on_b300.result().output  # an earlier test removed that host's release
    assert "crosses CPU sockets" in kimi.output
    folder, options, env = received(RTX)
    assert env["CUDA_VISIBLE_DEVICES"] == "GPU-lab-0,GPU-lab-1,GPU-lab-2,GPU-lab-3"
    assert shell(RTX, f"ls {folder}/*.safetensors | wc -l") == "125"
    assert {name: value for name, value in options.items() if name not in ("host", "port", "served-model-name")} == {
        "tensor-parallel-size": "4",
        "max-model-len": "131072",
        "gpu-memory-utilization": "0.95",
        "max-num-seqs": "256",
        "trust-remote-code": "",
        "enable-auto-tool-choice": "",
        "tool-call-parser": "minimax_m2",
        "reasoning-parser": "minimax_m2",
    }
    assert ask(gateway(RTX)).source == "minimax-m2.5"

    _folder, options, env = received(B300)
    speculation = json.loads(options.pop("speculative-config"))
    assert env["CUDA_VISIBLE_DEVICES"] == ",".join(f"GPU-lab-{n}" for n in range(8))
    assert "LlamaForCausalLMEagle3" in shell(B300, f"cat {speculation.pop('model')}/config.json")
    assert speculation == {"method": "eagle3", "num_speculative_tokens": 3, "attention_backend": "FLASH_ATTN"}
    assert {"tensor-parallel-size": "8", "block-size": "128", "language-model-only": ""}.items() <= options.items()
    assert ask(gateway(B300)).source == "minimax-m3"


def test_a_layout_that_cannot_work_is_refused_before_any_download_and_the_plan_shows_those_that_can(inventory, hub):
    given = {"model": "nvidia/Kimi-K2.5-NVFP4", "layout": "tp6", "vllm_model_endpoint": hub}
    runs = [Run(playbook, inventory, f"--limit={SERVING.name}", **given) for playbook in ("pivot", "plan")]
    pivot, plan = (run.wait() for run in runs)

    assert (pivot.outcomes, plan.outcomes) == (["failed"], ["failed"]), (pivot, plan)
    assert "TP6 does not divide 64 heads" in pivot.output
    assert "Kimi" not in shell(SERVING, "ls /opt/modelops-vllm/hub")
    assert "tp8-ep" in plan.output
