"""vllm_bench against a scripted server whose timing is known, against its own client run bare, and for false alarms."""

from __future__ import annotations

import asyncio
import contextlib
import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from lab.client import ask
from lab.drive import wait_for
from lab.places import OFFICIAL_ENGINE
from lab.standin.server import Server

from .bench_lab import show
from .local import repeat_bench, run_module, seconds_of, small_files

ADDRESS, PORT = "127.77.0.250", 8078
URL = f"http://{ADDRESS}:{PORT}"
PREFILL, TOKEN, TOKENS, ROUNDS = 2.0, 0.05, 100, 2
QUICK_TOKEN = 0.005


def _serve(token: float, prefill: float) -> None:
    asyncio.run(Server(["default"], str, token, prefill).serve(ADDRESS, PORT))


def _spin() -> None:
    while True:
        pass


@contextlib.contextmanager
def _running(work: Callable[..., None], *arguments: float) -> Iterator[None]:
    process = multiprocessing.Process(target=work, args=arguments)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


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


def false_alarms() -> None:
    """With a pivot's default settings, and a busy loop for each core."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_running(_serve, QUICK_TOKEN, 0))
        for _core in range(os.cpu_count() or 1):
            stack.enter_context(_running(_spin))
        wait_for(lambda: ask(URL).status == 200)
        repeat_bench("scripted, on a busy machine", URL, budget=30, speculative="none")


def run() -> None:
    with _running(_serve, TOKEN, PREFILL), tempfile.TemporaryDirectory() as scratch:
        wait_for(lambda: ask(URL).status == 200)
        tokenizer = small_files(Path(scratch))
        for users in (1, 16, 256):
            _point(tokenizer, users)
    false_alarms()
