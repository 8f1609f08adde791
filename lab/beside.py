"""A second real engine on a lab host, beside its release and unknown to its gateway, and damaged weights for it."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator
from typing import Any

from plugins.module_utils._host.servers import Servers

from .drive import shell, wait_for
from .hosts import Host

PORT = 18300
UNIT = "beside.service"
DAMAGE = """
import json, shutil, sys
source, copy, layer = sys.argv[1:]
shutil.copytree(source, copy, dirs_exist_ok=True)
heads = json.load(open(f"{copy}/config.json"))["num_key_value_heads"]
with open(f"{copy}/model.safetensors", "r+b") as file:
    size = int.from_bytes(file.read(8), "little")
    begin, end = json.loads(file.read(size))[f"model.layers.{layer}.self_attn.v_proj.weight"]["data_offsets"]
    file.seek(8 + size + begin)
    rows = file.read(end - begin)
    file.seek(8 + size + begin)
    file.write(rows[-len(rows) // heads :] + rows[: -len(rows) // heads])
"""
# vLLM imports this class into its worker. In a step that begins no prompt, each token then gets a wrong position.
FAULTS, DECODING_FAULT = "/srv/faults", "--worker-extension-cls=decoding.Fault"
PLANT_FAULTS = f"""
mkdir -p {FAULTS}
cat > {FAULTS}/decoding.py <<'END'
from vllm.model_executor.models.llama import LlamaAttention
sound = LlamaAttention.forward
def forward(self, positions, hidden_states):
    return sound(self, positions - 8 * (positions.min() >= 8), hidden_states)
LlamaAttention.forward = forward
class Fault: pass
END
"""


def damaged_copy(host: Host, release: dict[str, Any], layer: int) -> str:
    """Each value head of the layer takes the next one's place, as after a fault in sharding."""
    copy = "/srv/damaged"
    shell(host, shlex.join(["python3", "-c", DAMAGE, release["snapshots"][0]["path"], copy, str(layer)]))
    return copy


@contextlib.contextmanager
def serving_beside(host: Host, release: dict[str, Any], model: str, *options: str) -> Iterator[str]:
    """With the release's engine and options, which `options` override."""
    environment = {**release["env"], "HOME": release["home"], "HF_HUB_OFFLINE": "1", "VLLM_NO_USAGE_STATS": "1"}
    environment |= {"PYTHONPATH": FAULTS}
    argv = ["systemd-run", f"--unit={UNIT}", "--collect", f"--uid={release['user']}"]
    argv += [f"--setenv={name}={value}" for name, value in environment.items()]
    argv += [f"{release['engine']['path']}/bin/vllm", "serve", model, f"--host={host.address}", f"--port={PORT}"]
    url = f"http://{host.address}:{PORT}"
    shell(host, PLANT_FAULTS + shlex.join([*argv, *release["argv"], *options]))
    try:
        wait_for(lambda: Servers().is_healthy(url, 5), 300)
        yield url
    finally:
        shell(host, f"systemctl kill --signal=KILL {UNIT} || journalctl -u {UNIT} -n 40 >&2")
        shell(host, f"while systemctl is-active --quiet {UNIT}; do sleep 0.1; done")
