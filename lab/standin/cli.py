"""`vllm serve`, with the fault that STANDIN_FAULT names, or a file in the service's home or in its own wheel.

Faults at the start: crash, hang, slow-start, sampler-oom.
Faults in answers: nonsense, drifted, bad-decoding, miscounts, slow, dies-when-asked.
Faults of a sleeper: wakes-nonsense, wakes-never.
The file can be written while it serves, and there `freeze` hangs every generation behind a green /health.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path

from . import nodes
from .server import Server

CLAIMS = Path("/dev/shm")  # noqa: S108


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--served-model-name", nargs="+", required=True)
    parser.add_argument("--lora-modules", nargs="+", type=json.loads, default=[])
    parser.add_argument("--max-num-seqs", type=int, default=1024)
    parser.add_argument("--nnodes", type=int, default=1)
    parser.add_argument("--master-addr")
    parser.add_argument("--master-port", type=int)
    parser.add_argument("--headless", action="store_true")
    options, _ = parser.parse_known_args()
    names = options.served_model_name

    built_in = "".join(path.read_text() for path in Path(__file__).parent.glob("fault"))

    def fault() -> str:
        switch = Path.home() / f"fault-{names[0]}"
        return switch.read_text().strip() if switch.exists() else os.environ.get("STANDIN_FAULT", built_in)

    print(f"INFO non-default args: {json.dumps(sys.argv[1:])}", flush=True)
    print("INFO Initializing a V1 LLM engine", flush=True)
    time.sleep(float(os.environ.get("STANDIN_WORKER_SECONDS", "0.3")))
    if cards := os.environ.get("CUDA_VISIBLE_DEVICES"):
        # The lab's nvidia-smi reports these as the GPUs' users.
        (CLAIMS / f"gpu-claim-{os.getpid()}").write_text(cards)
    _start(fault(), options.max_num_seqs)
    if options.headless:
        nodes.work_for(options.master_addr, options.master_port)
    is_whole = (
        nodes.gather(options.master_addr, options.master_port, options.nnodes - 1) if options.nnodes > 1 else None
    )
    print(f"INFO Starting vLLM server on http://{options.host}:{options.port}", flush=True)
    token_seconds = float(os.environ.get("STANDIN_TOKEN_SECONDS", "0.005"))
    server = Server(names, lambda: "freeze" if is_whole and not is_whole() else fault(), token_seconds)
    server.adapters = {each["name"]: _changes_scores(Path(each["path"])) for each in options.lora_modules}
    asyncio.run(server.serve(options.host, options.port))


def _changes_scores(adapter: Path) -> bool:
    """Unless its last tensor is zero."""
    return any((adapter / "adapter_model.safetensors").read_bytes()[-16:])


def _start(fault: str, max_num_seqs: int) -> None:
    if fault == "crash":
        print("ValueError: No available memory for the cache blocks.", flush=True)
        sys.exit("RuntimeError: Engine core initialization failed. See root cause above.")
    if fault == "sampler-oom" and max_num_seqs > 256:
        sys.exit(f"RuntimeError: CUDA out of memory occurred when warming up sampler with {max_num_seqs} requests.")
    if fault == "hang":
        print("INFO vLLM is using nccl==2.28.9", flush=True)
        time.sleep(86400)
    shards = int(os.environ.get("STANDIN_SHARDS", "20")) if fault == "slow-start" else 1
    for shard in range(shards):
        print(f"Loading safetensors checkpoint shards: {shard}/{shards}", flush=True)
        time.sleep(1)
