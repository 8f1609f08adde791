"""python -m lab {up,down,power-cycle} [N ...], and python -m lab clean. Host N is labN at 127.77.0.N."""

from __future__ import annotations

import argparse
import fcntl
import os
import shutil
import subprocess
import sys

from . import hosts, image, wheels
from .places import CACHE, CHECKOUT, SSH_KEY

# What the lab's own downloads need on a network with a proxy or a mirror.
KEPT_FOR_ROOT = ("LAB_DIR", "PIP_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["up", "down", "power-cycle", "clean"])
    parser.add_argument("numbers", nargs="*", type=int, metavar="N", help="from 1 to 254; none means every host")
    parser.add_argument("--system", choices=image.SUITES, default=image.DEFAULT, help="of the hosts that `up` creates")
    arguments = parser.parse_args()

    if arguments.action == "up" and not SSH_KEY.exists():
        SSH_KEY.parent.mkdir(exist_ok=True)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", SSH_KEY], check=True)
    if os.geteuid() != 0:
        kept = ",".join(["LANG", *(name for name in os.environ if name.upper().startswith(KEPT_FOR_ROOT))])
        sudo = ["sudo", f"--preserve-env={kept}", sys.executable, "-B", "-m", "lab", *sys.argv[1:]]
        sys.exit(subprocess.run(sudo, cwd=CHECKOUT, check=False).returncode)

    os.umask(0o022)
    chosen = [hosts.Host(number) for number in arguments.numbers] or hosts.existing()
    if arguments.action == "up":
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # two scenarios may start at once
            image.build(arguments.system)
            wheels.build()
    for host in chosen:
        if arguments.action in ("down", "clean"):
            host.remove()
            continue
        if arguments.action == "power-cycle":
            host.power_off()
        host.up(arguments.system)
        print(f"==> {host.name} is up at {host.address}", flush=True)
    if arguments.action == "clean" and CACHE.exists():
        shutil.rmtree(CACHE)


if __name__ == "__main__":
    main()
