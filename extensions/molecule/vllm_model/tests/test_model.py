from lab.drive import shell
from lab.roles import HOST, converge

WEIGHTS = "/opt/modelops-vllm/hub/models--HuggingFaceTB--SmolLM2-135M-Instruct/snapshots/*/model.safetensors"


def are_whole():
    """In the Hub's cache layout, a large file is named after its SHA-256."""
    digest = shell(HOST, f"runuser -u vllm -- sha256sum {WEIGHTS}").split()[0]
    return shell(HOST, f"readlink {WEIGHTS}").endswith(f"/{digest}")


def test_the_service_account_can_read_the_whole_weights():
    assert are_whole()


def test_damaged_weights_are_fetched_again():
    shell(HOST, f"printf damage | dd of=$(realpath {WEIGHTS}) bs=1 seek=1000000 conv=notrunc status=none")
    assert not are_whole()
    run = converge("vllm_model")
    assert run.status == 0, run
    assert are_whole()


def test_a_download_without_room_does_not_begin():
    other = [{"repo": "HuggingFaceTB/SmolLM2-360M-Instruct", "commit": "main"}]
    run = converge("vllm_model", vllm_model_snapshots=other, vllm_model_spare_bytes=1 << 60)
    assert run.status != 0, run
    fetched = shell(HOST, "ls /opt/modelops-vllm/hub/*360M*/snapshots/*/").split()
    assert ("config.json" in fetched, "model.safetensors" in fetched) == (True, False)
