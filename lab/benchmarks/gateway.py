"""What HAProxy adds. The server is the scripted one, since real vLLM on a CPU cannot feed 256 streams."""

from __future__ import annotations

import contextlib
import http.client
import json
import time
from statistics import median

from lab.drive import GATEWAY_PORT, record, shell
from lab.hosts import Host

from .bench_lab import ON_THE_STANDIN, fleet_of, show

REQUESTS = 2000
STREAMS = 256
TOKEN_SECONDS = 0.025
ROUNDS = 3


def run() -> None:
    with fleet_of(1, ON_THE_STANDIN) as fleet:
        fleet.pivot(vllm_pivot_env={"STANDIN_TOKEN_SECONDS": TOKEN_SECONDS})
        (host,) = fleet.hosts
        ports = (record(host)["current"]["replicas"][0]["port"], GATEWAY_PORT)
        compare(host, ports, "one service")
        fleet.pivot(service="other", vllm_pivot_extra_serve={"served-model-name": "other"})
        compare(host, ports, "routing by name")
        show(f"its memory with {STREAMS} bodies of 400 kB in flight", f"{_memory_under_large_bodies(host):.0f} MiB")


def compare(host: Host, ports: tuple[int, int], what: str) -> None:
    """`ports` lead to the same server, directly and through what is measured."""
    # The two arms take turns, so that a busy moment on the machine falls on both.
    direct, through = map(median, zip(*([round_trip(host, port) for port in ports] for _ in range(REQUESTS))))
    show(f"{what}: median request, direct and through", f"{direct:.2f}, {through:.2f} ms")
    show("  added", f"{through - direct:.2f} ms", "under 1 ms", is_met=through - direct < 1)

    direct, through = map(median, zip(*([_throughput(host, port) for port in ports] for _ in range(ROUNDS))))
    show(f"{what}: {STREAMS} streams, direct and through", f"{direct:.0f}, {through:.0f} tok/s")
    show("  kept", f"{through / direct:.1%}", "at least 97%", is_met=through / direct >= 0.97)


def round_trip(host: Host, port: int, prompt: str = "Hello") -> float:
    body = json.dumps({"prompt": prompt, "max_tokens": 0, "model": "default"})
    began = time.perf_counter()
    with contextlib.closing(http.client.HTTPConnection(host.address, port, timeout=10)) as connection:
        connection.request("POST", "/v1/completions", body)
        json.load(connection.getresponse())["choices"]
    return (time.perf_counter() - began) * 1000


def _memory_under_large_bodies(host: Host) -> float:
    """Each body lacks its last byte, so that the gateway has to hold all of them."""
    body = json.dumps({"prompt": "a" * 400_000, "max_tokens": 0, "model": "default"}).encode()
    with contextlib.ExitStack() as stack:
        connections = [http.client.HTTPConnection(host.address, GATEWAY_PORT, timeout=60) for _ in range(STREAMS)]
        for each in connections:
            stack.callback(each.close)
            each.request("POST", "/v1/completions", body[:-1], {"Content-Length": str(len(body))})
        time.sleep(1)
        kibibytes = max(map(int, shell(host, "ps --no-headers -o rss -u vllm-gateway").split()))
        for each in connections:
            each.send(body[-1:])
            json.load(each.getresponse())["choices"]
    return kibibytes / 1024


def _throughput(host: Host, port: int) -> float:
    release = record(host)["current"]["release"]
    client = f"{release['engine']['path']}/lib/*/site-packages/vllm/vllm-rs bench serve --base-url=http://{host.address}:{port}"
    load = f"--max-concurrency={STREAMS} --num-prompts={STREAMS * 2} --random-input-len=32 --random-output-len=200"
    model = f"--model=default --tokenizer={release['snapshots'][0]['path']} --dataset-name=random"
    script = f"cd /tmp; {client} {load} {model} --save-result --result-filename=result.json >&2; cat result.json"
    result = json.loads(shell(host, script))
    if result["completed"] != STREAMS * 2:
        raise SystemExit(f"Only {result['completed']} of {STREAMS * 2} requests completed on port {port}.")
    return float(result["output_throughput"])
