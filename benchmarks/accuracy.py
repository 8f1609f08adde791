"""vllm_bench against a scripted server whose timing is known, and against its own client run bare."""

from __future__ import annotations

import asyncio
import multiprocessing
import tempfile
from pathlib import Path

from lab.client import ask
from lab.drive import wait_for
from lab.places import OFFICIAL_ENGINE
from lab.standin.server import Server

from .bench_lab import show
from .local import run_module, seconds_of, small_files

ADDRESS, PORT = "127.77.0.250", 8078
URL = f"http://{ADDRESS}:{PORT}"
PREFILL, TOKEN, TOKENS, ROUNDS = 2.0, 0.05, 100, 2


def _serve() -> None:
    asyncio.run(Server(["default"], str, TOKEN, PREFILL).serve(ADDRESS, PORT))


def _bare(tokenizer: str, users: int) -> float:
    client = next(OFFICIAL_ENGINE.glob("lib/*/site-packages/vllm/vllm-rs"))
    load = [f"--max-concurrency={users}", f"--num-prompts={users * ROUNDS}", f"--random-output-len={TOKENS}"]
    where = [f"--base-url={URL}", "--model=default", f"--tokenizer={tokenizer}", "--random-input-len=256"]
    return seconds_of(client, "bench", "serve", "--ignore-eos", *load, *where)


def _point(tokenizer: str, users: int) -> None:
    given = {
        "url": URL,
        "engine": OFFICIAL_ENGINE,
        "tokenizer": tokenizer,
        "output_len": TOKENS,
        "rounds": ROUNDS,
        "speculative": "none",
    }
    (point,) = run_module("vllm_bench", **given, concurrency=[users])[1]["points"]
    truths = {
        "median_ttft_ms": (PREFILL + TOKEN) * 1000,
        "median_tpot_ms": TOKEN * 1000,
        "tok_s": users * TOKENS / (PREFILL + TOKEN * TOKENS),
    }
    for name, truth in truths.items():
        off = point[name] / truth - 1
        show(f"{users} streams: {name}", f"{point[name]:,.1f}, {off:+.1%}", "3%", is_met=abs(off) <= 0.03)
    added = run_module("vllm_bench", **given, concurrency=[users], warmup_rounds=0)[0] - _bare(tokenizer, users)
    show(f"{users} streams: beyond the bare client, with no warm-up", f"{added:.2f} s", "2 s", is_met=added <= 2)


def run() -> None:
    server = multiprocessing.Process(target=_serve)
    server.start()
    try:
        wait_for(lambda: ask(URL).status == 200)
        with tempfile.TemporaryDirectory() as scratch:
            tokenizer = small_files(Path(scratch))
            for users in (1, 16, 256):
                _point(tokenizer, users)
    finally:
        server.kill()
