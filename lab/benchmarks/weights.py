"""hf_snapshot against the Hub's own command line. Each is timed as a process, with its start."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from lab.drive import BIN, environment
from lab.places import CHECKOUT, STATE

from . import hub
from .bench_lab import show
from .hub import COMMIT, REPO

SHARDS = 125
DOWNLOAD_BYTES = 3 * 10**9
VERIFY_BYTES = 12 * 10**9
ROUNDS = 3
COLLECTIONS = CHECKOUT / "playbooks/collections"


@dataclass(frozen=True)
class Clients:
    scratch: Path
    url: str

    @property
    def cache(self) -> Path:
        return self.scratch / "cache"

    @property
    def env(self) -> dict[str, str]:
        hub = {"HF_ENDPOINT": self.url, "HF_HOME": str(self.scratch / "home"), "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
        return {**environment(), **hub, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS)}

    def empty(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def hf(self, *command: str) -> float:
        return self._timed([BIN / "hf", *command, REPO, f"--revision={COMMIT}", f"--cache-dir={self.cache}"])

    def module(self, verify: str = "auto") -> float:
        return self._timed(self._module_command(verify), COLLECTIONS)

    def playbook(self, verify: str = "auto", *, changed: bool = False) -> float:
        return self.play(
            {
                "modelops.vllm.hf_snapshot": {**self._arguments, "verify": verify},
                "register": "result",
                "failed_when": f"result is failed or result.changed != {changed}",
            }
        )

    def play(self, task: dict[str, Any]) -> float:
        play = self.scratch / "play.yml"
        play.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))
        python = f"ansible_python_interpreter={sys.executable}"
        return self._timed([BIN / "ansible-playbook", "-i", "localhost,", "-c", "local", "-e", python, play])

    def peak_megabytes(self) -> float:
        """Of a download by the module and its child together, with the pages that they share counted once."""
        self.empty()
        command, peak = self._module_command("auto"), 0
        with subprocess.Popen(command, cwd=COLLECTIONS, env=self.env, stdout=subprocess.DEVNULL) as module:
            while module.poll() is None:
                peak = max(peak, _kilobytes(module.pid))
                time.sleep(0.02)
        if module.returncode:
            raise SystemExit("hf_snapshot failed.")
        return peak * 1024 / 1e6

    @property
    def _arguments(self) -> dict[str, Any]:
        return {"repo_id": REPO, "revision": COMMIT, "cache_dir": str(self.cache)}

    def _module_command(self, verify: str) -> list[str]:
        request = self.scratch / "request.json"
        request.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": {**self._arguments, "verify": verify}}))
        return [sys.executable, "-m", "ansible_collections.modelops.vllm.plugins.modules.hf_snapshot", str(request)]

    def _timed(self, command: list[Any], cwd: Path = CHECKOUT) -> float:
        began = time.perf_counter()
        done = subprocess.run(
            command, cwd=cwd, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - began


def run() -> None:
    with _clients(VERIFY_BYTES // 10) as clients:
        small = clients.peak_megabytes()
    with _clients(DOWNLOAD_BYTES) as clients:

        def download(client: Callable[[], float]) -> float:
            clients.empty()
            os.sync()
            return client()

        theirs, ours = _in_turns(
            lambda: download(lambda: clients.hf("download") + clients.hf("cache", "verify")),
            lambda: download(lambda: clients.playbook(changed=True)),
        )
        show(f"download and verify {DOWNLOAD_BYTES / 1e9:g} GB: hf, playbook", f"{theirs:.1f}, {ours:.1f} s")
        show("the playbook takes", f"{ours / theirs:.2f} times", "at most 1.15", is_met=ours / theirs <= 1.15)

    with _clients(VERIFY_BYTES) as clients:
        large = clients.peak_megabytes()
        theirs, *full = _in_turns(
            lambda: clients.hf("cache", "verify"), lambda: clients.module("full"), lambda: clients.playbook("full")
        )
        *unchanged, ping = _in_turns(clients.module, clients.playbook, lambda: clients.play({"ping": {}}))
        show(f"full verify of {VERIFY_BYTES / 1e9:g} GB on {os.cpu_count()} cores by hf", f"{theirs:.1f} s")
        for what, ours, confirmed in zip(("the module", "the playbook"), full, unchanged):
            faster = theirs / ours
            show(f"by {what}", f"{ours:.1f} s, {faster:.2f} times", "at least 1.5 times as fast", is_met=faster >= 1.5)
            show(f"{SHARDS} unchanged shards by {what}", f"{confirmed:.2f} s", "under 2 s", is_met=confirmed < 2)
        show("a playbook that only pings", f"{ping:.2f} s")

        is_flat = large < 300 and large < small * 1.2
        show(
            "memory, at a tenth and at the full size", f"{small:.0f}, {large:.0f} MB", "under 300, flat", is_met=is_flat
        )


def _in_turns(*arms: Callable[[], float]) -> list[float]:
    return [median(times) for times in zip(*([arm() for arm in arms] for _ in range(ROUNDS)))]


@contextlib.contextmanager
def _clients(total_bytes: int) -> Iterator[Clients]:
    STATE.mkdir(parents=True, exist_ok=True)
    files = hub.checkpoint(SHARDS, total_bytes)
    with tempfile.TemporaryDirectory(dir=STATE) as scratch, hub.serving(files) as url:
        yield Clients(Path(scratch), url)


def _kilobytes(pid: int) -> int:
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0]
    except (OSError, IndexError):
        return 0
    return int(own) + sum(_kilobytes(int(child)) for child in children)
