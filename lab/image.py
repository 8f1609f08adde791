"""The root file systems that lab hosts start from: a bare Debian with sshd and an `ops` account."""

from __future__ import annotations

import shutil
import ssl
import subprocess
from pathlib import Path

from .places import IMAGE

PACKAGES = "systemd,dbus,openssh-server,python3,ca-certificates,iproute2,procps,sudo"
SUITES = {"debian12": "bookworm", "debian13": "trixie"}
DEFAULT = "debian12"


def folder(system: str) -> Path:
    return IMAGE if system == DEFAULT else IMAGE.with_name(f"image-{system}")


def build(system: str = DEFAULT) -> None:
    if folder(system).exists():
        return
    print(f"==> Building a {system} image for the lab's hosts (about a minute)", flush=True)
    root = folder(system).with_suffix(".partial")
    shutil.rmtree(root, ignore_errors=True)
    root.parent.mkdir(parents=True, exist_ok=True)
    # In a mount namespace of its own, an interrupted debootstrap leaves no /proc mounted.
    debootstrap = ["unshare", "--mount", "debootstrap", "--variant=minbase", f"--include={PACKAGES}"]
    done = subprocess.run([*debootstrap, SUITES[system], root], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"debootstrap failed:\n{done.stdout[-2000:]}{done.stderr}")
    subprocess.run(["chroot", root, "useradd", "--create-home", "--password=*", "--shell=/bin/bash", "ops"], check=True)
    (root / "etc/sudoers.d/ops").write_text("Defaults !fqdn\nops ALL=(ALL) NOPASSWD: ALL\n")
    (root / "etc/dpkg/dpkg.cfg.d/lab").write_text("force-unsafe-io\n")
    (root / "etc/machine-id").write_text("")
    for timer in ("apt-daily.timer", "apt-daily-upgrade.timer"):
        (root / "etc/systemd/system" / timer).symlink_to("/dev/null")
    for package in (root / "var/cache/apt/archives").glob("*.deb"):
        package.unlink()
    _trust_what_this_machine_trusts(root)
    root.rename(folder(system))


def _trust_what_this_machine_trusts(root: Path) -> None:
    """Behind a TLS-inspecting proxy, the hosts need the machine's certificate authorities."""
    bundle = ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt"
    if Path(bundle).exists():
        shutil.copyfile(bundle, root / "usr/local/share/ca-certificates/machine.crt")
        subprocess.run(["chroot", root, "update-ca-certificates"], check=True, capture_output=True)
