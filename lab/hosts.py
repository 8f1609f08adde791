"""Boots and removes lab hosts. They share the machine's network, each on a loopback address of its own."""

from __future__ import annotations

import contextlib
import os
import resource
import shutil
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import image
from .places import HOSTS, SSH_KEY, UV_CACHE, WHEELS

SSH_PORT = 2222
CGROUP = "modelops-vllm-lab"


@dataclass(frozen=True)
class Host:
    """Host `labN`, at 127.77.0.N."""

    number: int

    @property
    def name(self) -> str:
        return f"lab{self.number}"

    @property
    def address(self) -> str:
        return f"127.77.0.{self.number}"

    @property
    def root(self) -> Path:
        return HOSTS / self.name

    @property
    def log(self) -> Path:
        return HOSTS / f"{self.name}.log"

    def up(self, system: str = image.DEFAULT) -> None:
        """A host that exists keeps the system that it has."""
        if not self.root.exists():
            self._create(system)
        keys = self.root / "home/ops/.ssh/authorized_keys"
        keys.parent.mkdir(exist_ok=True)
        keys.write_text(SSH_KEY.with_suffix(".pub").read_text())
        if not self._processes():
            self._boot()

    def power_off(self) -> None:
        """Like pulling the plug: nothing in the host gets to clean up."""
        deadline = time.monotonic() + 60
        while processes := self._processes():
            if time.monotonic() > deadline:
                raise SystemExit(f"{self.name}: processes {sorted(processes)} survived SIGKILL.")
            for pid in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.1)
        for cgroup in self._cgroups():
            for folder, _, _ in os.walk(cgroup, topdown=False):
                _remove_cgroup(folder)
            with contextlib.suppress(OSError):  # other hosts may still use it
                cgroup.parent.rmdir()

    def remove(self) -> None:
        self.power_off()
        if self.root.exists():
            shutil.rmtree(self.root)
        self.log.unlink(missing_ok=True)

    def _create(self, system: str) -> None:
        HOSTS.mkdir(parents=True, exist_ok=True, mode=0o700)
        root = HOSTS / f".{self.name}.partial"
        shutil.rmtree(root, ignore_errors=True)
        subprocess.run(["cp", "--archive", "--reflink=auto", image.folder(system), root], check=True)
        (root / "etc/hostname").write_text(f"{self.name}\n")
        (root / "etc/hosts").write_text(f"127.0.0.1 localhost\n{self.address} {self.name}\n")
        shutil.copyfile("/etc/resolv.conf", root / "etc/resolv.conf")
        sshd = f"ListenAddress {self.address}:{SSH_PORT}\nPasswordAuthentication no\n"
        (root / "etc/ssh/sshd_config.d/lab.conf").write_text(sshd)
        root.rename(self.root)

    def _cgroups(self) -> list[Path]:
        """A booted container needs a cgroup to itself in each hierarchy that systemd manages."""
        top = Path("/sys/fs/cgroup")
        hierarchies = [top] if (top / "cgroup.procs").exists() else [top / "systemd", top / "unified"]
        return [hierarchy / CGROUP / self.name for hierarchy in hierarchies if hierarchy.exists()]

    def _processes(self) -> set[int]:
        found: set[int] = set()
        for cgroup in self._cgroups():
            for folder, _, _ in os.walk(cgroup):
                with contextlib.suppress(OSError):
                    found.update(map(int, Path(folder, "cgroup.procs").read_text().split()))
        return found - {0}

    def _boot(self) -> None:
        self.power_off()
        for cgroup in self._cgroups():
            cgroup.mkdir(parents=True)
        for shared in (WHEELS, UV_CACHE):
            shared.mkdir(parents=True, exist_ok=True)
        open_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        nspawn = [
            *("systemd-nspawn", "--boot", f"--directory={self.root}", f"--machine={self.name}"),
            *("--register=no", "--keep-unit", "--console=passive", "--resolv-conf=off", "--link-journal=no"),
            f"--rlimit=RLIMIT_NOFILE=1024:{open_files}",
            f"--bind-ro={WHEELS}:/srv/wheels",
            f"--bind={UV_CACHE}:/var/cache/uv",
        ]
        # A private /run keeps nspawn's locks and mounts off the machine, even after a power cut.
        private_run = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /run && exec "$@"', "sh"]
        with self.log.open("w") as log:
            process = subprocess.Popen(
                [*private_run, *nspawn],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={"PATH": os.environ["PATH"], "SYSTEMD_NSPAWN_LOCK": "0"},
                start_new_session=True,
                preexec_fn=self._enter_cgroups,  # noqa: PLW1509
            )
        self._wait_for_sshd(process)

    def _enter_cgroups(self) -> None:
        for cgroup in self._cgroups():
            (cgroup / "cgroup.procs").write_text("0")

    def _wait_for_sshd(self, nspawn: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + 60
        while nspawn.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError), socket.create_connection((self.address, SSH_PORT), timeout=1):
                if not Path(f"/proc/{self._init_pid()}/root/run/nologin").exists():
                    return
            time.sleep(0.1)
        self.power_off()
        raise SystemExit(f"{self.name} did not boot. systemd-nspawn said:\n{self.log.read_text()}")

    def _init_pid(self) -> int:
        return int(next(self._cgroups()[0].rglob("init.scope/cgroup.procs")).read_text().split()[0])


def _remove_cgroup(folder: str) -> None:
    for _ in range(100):  # the kernel takes a moment to let go of killed processes
        with contextlib.suppress(OSError):
            os.rmdir(folder)
            return
        time.sleep(0.05)
    os.rmdir(folder)


def existing() -> list[Host]:
    return [Host(int(root.name[3:])) for root in sorted(HOSTS.glob("lab*")) if root.is_dir()]
