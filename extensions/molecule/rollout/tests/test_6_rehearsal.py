"""The catalog's large models, with their real profiles and geometry. Cards, weights and server are make-believe."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import FakeHub, serving
from support.wheel_index import wheel

from lab import toolkit
from lab.checkpoints import tiny
from lab.client import ask
from lab.drive import Run, gateway, put, record, shell
from lab.hosts import Host
from lab.wheels import STANDIN

RTX, NVLINK, SERVING = Host(21), Host(22), Host(23)
OLD_DRIVER, NEW_DRIVER = "580.95.05", "595.58.03"
WHEELHOUSE = "/srv/cuda-wheels"
COMPILERS = ("/usr/local/bin/gcc", "/usr/local/bin/g++", "/usr/include/python3.11/Python.h")
SHARDS = {
    "MiniMaxAI/MiniMax-M2.5": 125,
    "nvidia/Kimi-K2.5-NVFP4": 2,
    "zai-org/GLM-5-FP8": 2,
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


@pytest.fixture
def on_cuda():
    """The variables that give two hosts an engine for CUDA 13.2, with its prebuilt kernels. They have no nvcc."""
    for host in (RTX, NVLINK):
        for package, (version, files) in toolkit.CUDA_PACKAGES.items():
            name, content = wheel(package, version, files=files)
            put(host, f"{WHEELHOUSE}/{name}", content)
        for path in COMPILERS:
            put(host, path, "", "755")
    yield {
        "engine": f"/srv/wheels/{STANDIN.name}",
        "vllm_engine_wheelhouse": WHEELHOUSE,
        "vllm_engine_pins": list(toolkit.CUDA_PACKAGES),
    }
    for host in (RTX, NVLINK):
        shell(host, f"rm -rf {' '.join(COMPILERS)} /usr/local/cuda")


def give_cards(host, **script):
    put(host, "/etc/lab-cards.json", json.dumps(script))


def weights(host, repo):
    folder = f"/opt/modelops-vllm/hub/models--{repo.replace('/', '--')}"
    return int(shell(host, f"find {folder} -name '*.safetensors' | wc -l"))


def received(host):
    """The server's arguments and environment, from its process."""
    (replica,) = record(host)["current"]["replicas"]
    pid = shell(host, f"systemctl show --value -p MainPID {replica['unit']}")
    argv, env = (shell(host, f"cat /proc/{pid}/{name}").strip("\0").split("\0") for name in ("cmdline", "environ"))
    options = dict(word[2:].partition("=")[::2] for word in argv if word.startswith("--"))
    return argv[argv.index("serve") + 1], options, dict(pair.split("=", 1) for pair in env)


def test_the_headline_commands_stop_before_the_download_and_pass_with_the_remedy(inventory, hub, on_cuda):
    def pivot(host, model, *options):
        limit = f"--limit={host.name}"
        return Run(
            "pivot", inventory, limit, "-e", f"model={model}", *options, vllm_model_endpoint=hub, **on_cuda
        ).wait()

    def switched(host, model, *options):
        run = pivot(host, model, *options)
        assert (run.status, run.outcomes, ask(gateway(host)).source) == (0, ["switched"], model), run
        return run

    def refused(host, model, repo, check, remedy, *options):
        run = pivot(host, model, *options)
        assert (run.outcomes, weights(host, repo)) == (["failed"], 0), run
        (failed,) = [each for each in run.hosts[host.name]["gates"]["model"] if each["status"] == "fail"]
        assert (failed["name"], remedy in failed["remedy"], remedy in run.output) == (check, True, True), run

    def with_a_toolkit(card, model, repo, *options):
        give_cards(NVLINK, card=card, driver=OLD_DRIVER)
        shell(NVLINK, "rm -rf /usr/local/cuda")
        refused(NVLINK, model, repo, "compilers", "CUDA toolkit 13.2", *options)
        put(NVLINK, "/usr/local/cuda/bin/nvcc", toolkit.nvcc("13.2"), "755")
        return switched(NVLINK, model, *options)

    def on_nvlink():
        glm = with_a_toolkit("b200", "glm-5", "zai-org/GLM-5-FP8")
        with_a_toolkit("b300", "minimax-m3", "MiniMaxAI/MiniMax-M3-MXFP8", "-e", "speculative=true")
        return glm

    with ThreadPoolExecutor() as pool:
        glm = pool.submit(on_nvlink)
        kimi = switched(RTX, "kimi-k2.5-nvfp4")
        give_cards(RTX, driver=OLD_DRIVER)
        refused(RTX, "minimax-m2.5", "MiniMaxAI/MiniMax-M2.5", "driver", "driver 595")
        assert ask(gateway(RTX)).source == "kimi-k2.5-nvfp4"
        give_cards(RTX, driver=NEW_DRIVER)
        switched(RTX, "minimax-m2.5")

    assert "nothing keeps serving" not in glm.result().output  # an earlier test removed that host's release
    assert "crosses CPU sockets" in kimi.output
    folder, options, env = received(RTX)
    assert env["CUDA_VISIBLE_DEVICES"] == "GPU-lab-0,GPU-lab-1,GPU-lab-2,GPU-lab-3"
    assert shell(RTX, f"ls {folder}/*.safetensors | wc -l") == "125"
    assert {name: value for name, value in options.items() if name not in ("host", "port", "served-model-name")} == {
        "tensor-parallel-size": "4",
        "max-model-len": "131072",
        "gpu-memory-utilization": "0.95",
        "max-num-seqs": "256",
        "enable-auto-tool-choice": "",
        "tool-call-parser": "minimax_m2",
        "reasoning-parser": "minimax_m2",
        "compilation-config": '{"cudagraph_mode": "PIECEWISE"}',
    }

    _folder, options, env = received(NVLINK)
    speculation = json.loads(options.pop("speculative-config"))
    assert env["CUDA_VISIBLE_DEVICES"] == ",".join(f"GPU-lab-{n}" for n in range(8))
    assert "LlamaForCausalLMEagle3" in shell(NVLINK, f"cat {speculation.pop('model')}/config.json")
    assert speculation == {"method": "eagle3", "num_speculative_tokens": 3, "attention_backend": "FLASH_ATTN"}
    assert {"tensor-parallel-size": "8", "block-size": "128", "language-model-only": ""}.items() <= options.items()


def test_a_layout_that_cannot_work_is_refused_before_any_download_and_the_plan_shows_those_that_can(inventory, hub):
    given = {"model": "nvidia/Kimi-K2.5-NVFP4", "layout": "tp6", "vllm_model_endpoint": hub}
    runs = [Run(playbook, inventory, f"--limit={SERVING.name}", **given) for playbook in ("pivot", "plan")]
    pivot, plan = (run.wait() for run in runs)

    assert (pivot.outcomes, plan.outcomes) == (["failed"], ["failed"]), (pivot, plan)
    assert "TP6 does not divide 64 heads" in pivot.output
    assert "Kimi" not in shell(SERVING, "ls /opt/modelops-vllm/hub")
    assert "tp8-ep" in plan.output


def test_a_card_that_awaits_a_reset_is_named_and_passed_over(inventory, hub):
    given = {"model": "minimax-m2.5", "vllm_model_endpoint": hub}
    give_cards(SERVING, values={1: {"gpu_recovery_action": "Reset"}})
    try:
        too_wide = Run("pivot", inventory, f"--limit={SERVING.name}", layout="2xtp4", **given).wait()
        assert (too_wide.outcomes, "GPU 1 awaits a reset" in too_wide.output) == (["failed"], True), too_wide
        assert "MiniMax" not in shell(SERVING, "ls /opt/modelops-vllm/hub")

        run = Run("pivot", inventory, f"--limit={SERVING.name}", **given).wait()
        assert (run.outcomes, "GPU 1 awaits a reset" in run.output) == (["switched"], True), run
        assert record(SERVING)["current"]["replicas"][0]["gpus"] == [4, 5, 6, 7]
    finally:
        shell(SERVING, "rm /etc/lab-cards.json")
