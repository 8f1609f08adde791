"""Someone's own host with a card, named by GPU_HOST. For the scenario `gpu` and the benchmarks on a card."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .drive import BIN, Outcome, Run, environment, wait_for
from .places import CHECKOUT

INVENTORY = CHECKOUT / "extensions/molecule/gpu/inventory"
NAME = "gpu"  # in that inventory
GATEWAY_PORT = 18077
CONFINING = r'Environment="(VLLM_HOST_IP|\w+_IFNAME|PYTHONPATH)=(.*)"'


def _ssh(*options: str) -> list[str]:
    return ["ssh", "-oBatchMode=yes", *options, "--", os.environ["GPU_HOST"]]


def shell(script: str) -> str:
    """Runs a script as root on the host, and raises if any command in it fails."""
    argv = [*_ssh(), 'if [ "$(id -u)" = 0 ]; then bash -e; else sudo bash -e; fi']
    done = subprocess.run(argv, input=script, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{script[:300]}\nexited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


@contextlib.contextmanager
def tunnel(port: int = GATEWAY_PORT) -> Iterator[str]:
    """An address here for a port on the host's loopback, so that nothing listens on its network."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        here = probe.getsockname()[1]

    def is_open() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", here)) == 0

    options = ["-N", "-oControlPath=none", "-oLogLevel=QUIET", f"-L127.0.0.1:{here}:127.0.0.1:{port}"]
    with subprocess.Popen(_ssh(*options), stdin=subprocess.DEVNULL) as ssh:
        try:
            wait_for(is_open, 30)
            yield f"http://127.0.0.1:{here}"
        finally:
            ssh.terminate()


def play(playbook: str, **variables: Any) -> Outcome:
    return Run(playbook, INVENTORY, **variables).wait()


def pivot(name: str, serve: Mapping[str, Any], **variables: Any) -> Outcome:
    """To the scenario's model with these options, under a name by which a client can tell the releases apart."""
    return play("pivot", vllm_pivot_extra_serve={**serve, "served-model-name": name}, **variables)


def module(name: str, *, tools: bool = True, **arguments: Any) -> dict[str, Any]:
    """Runs one of the collection's modules in the host's tools environment. Arguments may name its variables."""
    argv = [str(BIN / "ansible"), NAME, "-i", str(INVENTORY), "--become", f"--playbook-dir={CHECKOUT}/playbooks"]
    argv += ["-m", f"modelops.vllm.{name}", *(["-a", json.dumps(arguments)] if arguments else [])]
    argv += tools * ["-e", json.dumps({"ansible_python_interpreter": "{{ vllm_host_dir }}/tools/bin/python"})]
    done = subprocess.run(
        argv, cwd="/", env=environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{name} failed:\n{done.stdout}{done.stderr}")
    return dict(json.loads(done.stdout.partition(" => ")[2]))


def current() -> Any:
    return json.loads(shell("cat /var/lib/modelops-vllm/record.json"))["services"]["default"]["current"]


def journal(unit: str) -> list[tuple[float, str]]:
    """Each line of the unit's latest run, with its time."""
    run = f"_SYSTEMD_INVOCATION_ID=$(systemctl show --value --property=InvocationID {unit})"
    entries = map(json.loads, shell(f"journalctl {run} --all --output=json --output-fields=MESSAGE").splitlines())
    # A line with control characters, such as a progress bar, comes as a list of bytes.
    return [(int(entry["__REALTIME_TIMESTAMP"]) / 1e6, _text(entry["MESSAGE"])) for entry in entries]


def _text(message: str | list[int] | None) -> str:
    return bytes(message).decode(errors="replace") if isinstance(message, list) else message or ""


@dataclass(frozen=True)
class Bare:
    """`vllm serve` with none of the collection's doing: no gateway, no hardening, and only the variables given."""

    engine: str
    home: str
    user: str
    env: Mapping[str, str]
    port: int = 18300

    @property
    def unit(self) -> str:
        return f"bare-vllm-{self.port}.service"

    @classmethod
    def like(cls, deployment: Mapping[str, Any]) -> Bare:
        release, cards = deployment["release"], ",".join(map(str, deployment["replicas"][0]["gpus"]))
        env = {"HF_HUB_OFFLINE": "1", "VLLM_NO_USAGE_STATS": "1", **release["env"]}
        # Left to itself, vLLM opens its internal ports to the host's networks.
        env.update(re.findall(CONFINING, deployment["replicas"][0]["text"]))
        env.update(CUDA_DEVICE_ORDER="PCI_BUS_ID", CUDA_VISIBLE_DEVICES=cards)
        return cls(release["engine"]["path"], release["home"], release["user"], env)

    @contextlib.contextmanager
    def running(self, arguments: Sequence[str], after: str = "") -> Iterator[None]:
        """`after` is a command that the start follows without a pause."""
        path = f"{self.engine}/bin:/usr/local/cuda/bin:/usr/local/bin:/usr/bin:/bin"
        variables = {"PATH": path, "HOME": self.home, "PYTHONUNBUFFERED": "1", **self.env}
        argv = ["systemd-run", f"--unit={self.unit}", "--remain-after-exit", f"--uid={self.user}"]
        argv += ["--property=KillMode=mixed", "--property=TimeoutStopSec=5"]  # a start can miss the first signal
        argv += ["--property=LimitMEMLOCK=infinity"]  # InstantTensor locks its buffers
        argv += [f"--setenv={name}={value}" for name, value in variables.items()]
        argv += [f"{self.engine}/bin/vllm", "serve", *arguments, "--host=127.0.0.1", f"--port={self.port}"]
        try:
            shell(f"{after}\n{shlex.join(argv)}")
            yield
        finally:
            shell(f"systemctl stop {self.unit} || true; systemctl reset-failed {self.unit} || true")

    def wait_for_line(self, text: str, seconds: int = 900) -> None:
        shell(f"""
            run=_SYSTEMD_INVOCATION_ID=$(systemctl show --value --property=InvocationID {self.unit})
            until journalctl $run --all --output=cat | grep --quiet --fixed-strings {shlex.quote(text)}; do
                state=$(systemctl show --value --property=SubState {self.unit})
                if [ $state != running -o $SECONDS -gt {seconds} ]; then journalctl $run -o cat -n 120; exit 1; fi
                sleep 0.3
            done
        """)
