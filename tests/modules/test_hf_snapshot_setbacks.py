"""Downloads that are refused for a while, cut, stalled, killed or shared."""

import json
import math
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import web
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import COLLECTIONS, run_module, statuses
from support.faulty_hub import checkpoint

from lab.drive import Run, wait_for

MIB = 1 << 20
TOKEN = "hf_x1y2"


@pytest.fixture
def hub(faulty_hub):
    faulty_hub.files = checkpoint(3, size=3 * MIB)
    return faulty_hub


@pytest.fixture
def waits(monkeypatch):
    """The pauses that would have been made."""
    asked, wait = [], web.Setback.wait
    monkeypatch.setattr(web.Setback, "wait", lambda self, failures: asked.append(wait(self, failures)) or 0)
    return asked


@pytest.fixture
def fetch(hub, tmp_path):
    return lambda retries=5, **wanted: snapshot.ensure(
        Hub("a/b", hub.url, retries=retries), snapshot.Wanted(cache_dir=tmp_path, **wanted)
    )


def in_place(hub, cache):
    """The files that vLLM could see. Each of them has to be whole."""
    found = {path.name: path.read_bytes() for path in cache.glob("models--a--b/snapshots/*/*")}
    assert all(data == hub.files[name] for name, data in found.items())
    return set(found)


def test_it_backs_off_for_longer_each_time_and_for_as_long_as_it_is_asked(hub, fetch, waits, tmp_path):
    hub.faults["tree"] = [(429, b"", {"RateLimit": '"api";r=0;t=70'}), (502, b"")]
    hub.faults[hub.shards[0]] = [(500, b""), (503, b""), (503, b""), (503, b"", {"Retry-After": 40})]

    result = fetch()

    assert all(1 <= waited / least <= 1.2 for waited, least in zip(waits, [70, 2, 1, 2, 4, 40], strict=True))
    assert result["setbacks"] == ["The Hub answered 500.", *["The Hub answered 503."] * 3]
    assert in_place(hub, tmp_path) == set(hub.files)


def test_a_429_and_a_cut_connection_cost_no_byte_twice(hub, fetch):
    limited, cut = hub.shards[:2]
    hub.faults.update({limited: [(429, b"", {"Retry-After": 0})], cut: [hub.cut(2 * MIB)]})

    assert set(statuses(fetch()).values()) == {"pass"}
    assert (hub.offsets[limited], hub.offsets[cut]) == ([0, 0], [0, 2 * MIB])


def test_a_hub_that_stays_down_fails_and_the_next_run_fetches_only_the_rest(hub, fetch, waits, tmp_path):
    hub.faults[hub.shards[2]] = [(500, b"")] * 3
    with pytest.raises(Refusal, match=r"stopped at 6\.3 MB of 9\.4 MB\. The Hub answered 500"):
        fetch(retries=2)
    assert len(waits) == 2
    assert fetch()["fetched"] == [hub.shards[2]]


@pytest.mark.parametrize(
    "served", [bytes(len(checkpoint(1, 3 * MIB)["model-00000-of-00002.safetensors"])), b"short"], ids=len
)
def test_wrong_bytes_are_never_put_in_place(hub, fetch, tmp_path, served):
    once, always = hub.shards[:2]
    hub.faults[once] = [(200, served)]
    hub.served_instead[always] = served

    with pytest.raises(Refusal, match=f"differ from the Hub's listing: {always}\\. "):
        fetch()
    assert in_place(hub, tmp_path) == set(hub.files) - {always}


def test_a_stall_is_restarted_where_it_stood_and_a_slow_transfer_is_not(hub, fetch, waits):
    stalled, slow = hub.shards[:2]
    hub.faults.update({stalled: [hub.stall(MIB)], slow: [hub.trickle(5)]})

    assert fetch(stall_timeout=4)["setbacks"] == ["It stalled: nothing arrived for 4 s."]
    assert (hub.offsets[stalled], hub.offsets[slow]) == ([0, MIB], [0])


@pytest.mark.parametrize("xet", ["works", "hangs"])
def test_xet_is_used_until_it_has_hung_twice(hub, tmp_path, monkeypatch, xet):
    monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
    hub.xet = xet
    patience = 1 if xet == "hangs" else 60

    result = run_module(
        "hf_snapshot", repo_id="a/b", endpoint=hub.url, cache_dir=tmp_path, stall_timeout=patience, token=TOKEN
    )

    assert in_place(hub, tmp_path) == set(hub.files), result
    over_http = sorted(set(hub.downloads) & set(hub.shards))
    assert (sorted(hub.through_xet), over_http) == ((hub.shards, []) if xet == "works" else ([], hub.shards))
    logs = [path.read_bytes() for path in Path(os.environ["HF_HOME"]).rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in log for log in logs)


def test_killed_again_and_again_it_shows_only_whole_files_and_converges(hub, fetch, tmp_path):
    arguments = {"repo_id": "a/b", "endpoint": hub.url, "cache_dir": str(tmp_path), "_ansible_no_log": True}
    command = [sys.executable, "-m", "ansible_collections.modelops.vllm.plugins.modules.hf_snapshot"]
    shard = hub.shards[1]
    partial = tmp_path / "models--a--b/modelops-vllm/partial" / hub.entry(shard)["lfs"]["oid"]
    index = "model.safetensors.index.json"
    hub.faults.update({index: [hub.stall(9)], shard: [hub.stall(MIB), hub.stall(MIB)]})

    def has(count):
        return lambda: partial.exists() and partial.stat().st_size == count

    for moment in (lambda: hub.offsets[index], has(MIB), has(2 * MIB)):
        with subprocess.Popen(command, cwd=COLLECTIONS, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as module:
            module.stdin.write(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode())
            module.stdin.close()
            wait_for(moment)
            module.kill()
            assert module.stdout.read() == b"", "this ends only once no child of the module is left"
        assert shard not in in_place(hub, tmp_path)

    assert set(statuses(fetch()).values()) == {"pass"}
    assert (in_place(hub, tmp_path), hub.offsets[shard]) == (set(hub.files), [0, MIB, 2 * MIB])
    assert list(partial.parent.iterdir()) == []


def test_hosts_that_share_a_folder_fetch_each_file_once(hub, tmp_path):
    both_have_listed = threading.Barrier(2, timeout=60)
    listing = hub._page
    hub._page = lambda *request: (both_have_listed.wait(), listing(*request))[1]

    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(run_module, "hf_snapshot", repo_id="a/b", endpoint=hub.url, cache_dir=tmp_path) for _ in "ab"
        ]

    assert sorted(run.result()["changed"] for run in runs) == [False, True]
    assert sorted(hub.downloads) == sorted(hub.files)


@pytest.mark.system
def test_a_playbook_shows_progress_while_a_gentle_worker_without_the_token_downloads(hub, tmp_path):
    workers = []

    def look_then_stall(*reply):
        lines = subprocess.check_output(["ps", "-eww", "-o", "ni=,args="], text=True).splitlines()
        workers.extend(line for line in lines if "AnsiballZ_hf_snapshot" in line or TOKEN in line)
        return hub.stall(1 << 20)(*reply)

    hub.faults[hub.shards[0]] = [look_then_stall]
    arguments = {"repo_id": "a/b", "endpoint": hub.url, "cache_dir": str(tmp_path / "hub"), "token": TOKEN}
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"modelops.vllm.hf_snapshot": arguments}]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    (tmp_path / "collections").symlink_to(COLLECTIONS)

    running = Run(
        str(tmp_path / "play.yml"),
        "localhost,",
        "-c",
        "local",
        "-vvv",
        cwd=tmp_path,
        ansible_python_interpreter=sys.executable,
        ansible_remote_tmp=str(tmp_path / "remote"),  # the account may have no home
    )
    progress = r"\[localhost\] +\d+ s  fetching a/b: [\d.]+ MB of 9\.4 MB, [\d.]+ MB/s, \d+ (s|min) left"
    try:
        wait_for(lambda: re.search(progress, running.output) or running.process.poll() is not None, math.inf)
    finally:
        hub.closing.set()
        run = running.wait()

    assert re.search(progress, run.output), run
    assert "changed=1" in run.output, run
    assert TOKEN not in run.output + "".join(workers)
    assert max(int(line.split()[0]) for line in workers) > os.nice(0)
