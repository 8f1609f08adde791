"""Uses lab hosts as an operator would, over SSH and through the playbooks. For the tests and the benchmarks."""

from __future__ import annotations

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .hosts import SSH_PORT, Host
from .places import CHECKOUT, SSH_KEY

GATEWAY_PORT = 8077
BIN = Path(sys.executable).parent

T = TypeVar("T")


def lab(action: str, *hosts: Host) -> None:
    subprocess.run(
        [sys.executable, "-m", "lab", action, *(str(host.number) for host in hosts)], cwd=CHECKOUT, check=True
    )


def gateway(host: Host) -> str:
    return f"http://{host.address}:{GATEWAY_PORT}"


def shell(host: Host, script: str) -> str:
    """Runs a script as root on the host, and raises if any command in it fails."""
    options = ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "IdentitiesOnly=yes", "LogLevel=ERROR"]
    ssh = ["ssh", "-i", str(SSH_KEY), "-p", str(SSH_PORT), *(f"-o{option}" for option in options)]
    done = subprocess.run(
        [*ssh, f"ops@{host.address}", "sudo bash -e"], input=script, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{host.name}: {script[:300]}\nexited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def put(host: Host, path: str, content: str | bytes, mode: str = "644") -> None:
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    shell(host, f"base64 -d <<< '{encoded}' | install -D -m {mode} /dev/stdin {path}")


def record(host: Host) -> Any:
    """That of the service `default`."""
    return json.loads(shell(host, "cat /var/lib/modelops-vllm/record.json"))["services"]["default"]


def wait_for(condition: Callable[[], T], seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not true after {seconds} s: {condition}")
        time.sleep(0.1)
    return found


def environment() -> dict[str, str]:
    """That of a user's shell, without the settings that molecule exports."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "MOLECULE_"))}
    return {**kept, "PATH": f"{BIN}:{os.environ['PATH']}", "ANSIBLE_NOCOLOR": "1", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    hosts: dict[str, Any]  # the report's rows; empty if the run stopped before it

    def __repr__(self) -> str:
        return f"exit status {self.status} after:\n{self.output[-6000:]}"

    @property
    def outcomes(self) -> list[str]:
        return [row["outcome"] for row in self.hosts.values()]


class Run:
    """A playbook, started at once. Keyword arguments are its extra variables."""

    def __init__(
        self,
        playbook: str,
        inventory: Path,
        *options: str,
        cwd: Path = CHECKOUT,
        callback: str = "default",
        **variables: Any,
    ) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._log, self._report, extra = (Path(self._folder.name, name) for name in ("log", "report", "extra.json"))
        extra.write_text(json.dumps({"vllm_pivot_report_file": str(self._report), **variables}))
        name = playbook if "." in playbook else f"playbooks/{playbook}.yml"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [str(BIN / "ansible-playbook"), "-i", str(inventory), name, "-e", f"@{extra}", *options],
                cwd=cwd,
                env={**environment(), "ANSIBLE_STDOUT_CALLBACK": callback},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self) -> str:
        """What it has printed so far."""
        return self._log.read_text(errors="replace")

    def wait(self) -> Outcome:
        try:
            status = self.process.wait(timeout=1200)
        finally:
            self.process.kill()
        hosts = json.loads(self._report.read_text())["hosts"] if self._report.exists() else {}
        with self._folder:
            return Outcome(status, self.output, hosts)
