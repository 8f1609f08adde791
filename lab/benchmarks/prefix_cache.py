"""Prefix cache hits of conversations on two real CPU servers: through the router, in turn, and through vllm-router."""

from __future__ import annotations

import contextlib
import itertools
import random
import re
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lab.client import session
from lab.drive import BIN, record, wait_for

from .bench_lab import ROUTER_PORT, fleet_of, show

CONVERSATIONS, TURNS, AT_ONCE = 8, 5, 3
SYSTEM_WORDS, FIRST_WORDS, LATER_WORDS = 130, 130, 70
WORDS = ("river", "stone", "light", "paper", "green", "table", "horse", "cloud", "bread", "night", "glass", "road")
RIVAL, RIVAL_PORT = "vllm-router==0.1.17", 8081


def run() -> None:
    with fleet_of(2) as fleet:
        gates = {"vllm_pivot_smoke": {"checks": ["fact"]}, "vllm_pivot_bench": {"concurrency": []}}
        fleet.pivot(vllm_pivot_batches=[2], vllm_pivot_extra_serve={"max-model-len": 2048}, **gates)
        fleet.add_router()
        engines = [f"http://{it.address}:{record(it)['current']['replicas'][0]['port']}" for it in fleet.hosts]
        address = fleet.hosts[0].address
        with _rival(address, engines) as rival:
            arms = {"round robin": engines, RIVAL: [rival], "the router": [f"http://{address}:{ROUTER_PORT}"]}
            for what, urls in arms.items():
                before = [_counted(each) for each in engines]
                _talk(urls)
                hits, asked = zip(
                    *([now - then for then, now in zip(old, _counted(it))] for old, it in zip(before, engines))
                )
                show(
                    f"{what}: hits, and the busier server's share",
                    f"{sum(hits) / sum(asked):.1%}, {max(asked) / sum(asked):.0%}",
                )


def _talk(urls: Sequence[str]) -> None:
    """The same trace each time, behind a new first word, so that no arm finds another's prompts in a cache."""
    draw, in_turn = random.Random(1), itertools.cycle(urls)  # noqa: S311

    def text(words: int) -> str:
        return " ".join(draw.choices(WORDS, k=words))

    def ask(url: str, messages: list[dict[str, str]]) -> None:
        request: dict[str, Any] = {"model": "default", "messages": messages, "max_tokens": 1}
        session().post(f"{url}/v1/chat/completions", json=request, timeout=600).raise_for_status()

    system = {"role": "system", "content": f"{secrets.randbelow(10**8):08} {text(SYSTEM_WORDS)}"}
    conversations = [[system] for _ in range(CONVERSATIONS)]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for turn in range(TURNS):
            for each in conversations:
                each.extend([{"role": "assistant", "content": text(LATER_WORDS)}] if turn else [])
                each.append({"role": "user", "content": text(LATER_WORDS if turn else FIRST_WORDS)})
            list(pool.map(ask, [next(in_turn) for _ in conversations], draw.sample(conversations, CONVERSATIONS)))


def _counted(engine: str) -> list[float]:
    """Tokens that were found in the prefix cache, and that were looked for."""
    text = session().get(f"{engine}/metrics", timeout=60).text
    lines = (
        re.findall(rf"^vllm:prefix_cache_{name}_total\S* (\S+)", text, re.MULTILINE) for name in ("hits", "queries")
    )
    return [sum(map(float, each)) for each in lines]


@contextlib.contextmanager
def _rival(address: str, engines: Sequence[str]) -> Iterator[str]:
    """With its policy for prefix caches."""
    url = f"http://{address}:{RIVAL_PORT}"

    def is_up() -> bool:
        with contextlib.suppress(OSError):
            return session().get(f"{url}/v1/models", timeout=5).ok
        return False

    with tempfile.TemporaryDirectory() as folder:
        for step in (["venv", f"--python={BIN}/python", folder], ["pip", "install", f"--python={folder}", RIVAL]):
            subprocess.run([BIN / "uv", "--quiet", "--system-certs", *step], check=True)
        argv = [f"{folder}/bin/vllm-router", "--policy=cache_aware", f"--host={address}", f"--port={RIVAL_PORT}"]
        argv += [f"--prometheus-host={address}", "--worker-urls", *engines]
        with subprocess.Popen(argv, env={}, stdout=subprocess.DEVNULL) as process:
            try:
                wait_for(is_up)
                yield url
            finally:
                process.kill()
