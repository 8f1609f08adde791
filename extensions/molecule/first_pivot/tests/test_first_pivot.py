"""Runs the page's `sh` blocks and writes its `yaml` ones, in order, with a lab host in place of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml
from support import manual

from lab.drive import GATEWAY_PORT, environment, record
from lab.hosts import Host
from lab.places import CHECKOUT, SSH_KEY
from lab.roles import STANDIN

HOST = Host(39)


def script():
    names = {"gpu1.example.com:8000": f"{HOST.address}:{GATEWAY_PORT}", "gpu1.example.com": HOST.name}
    return "".join(manual.sections("first-pivot.md", names).values())


def test_it_ends_with_an_answer(tmp_path):
    manual.build_tarball(folder := tmp_path / "empty")
    # As docs/lab.md says. These also keep the gateway on loopback.
    own = yaml.safe_load((CHECKOUT / "inventory/lab/group_vars/vllm.yml").read_text())
    (folder / "inventory/fleet/host_vars").mkdir(parents=True)
    (folder / f"inventory/fleet/host_vars/{HOST.name}.yml").write_text(
        yaml.safe_dump({**own, **STANDIN, "ansible_ssh_private_key_file": str(SSH_KEY)})
    )
    shell = {**environment(), "HOME": str(tmp_path), "PATH": f"{Path(sys.base_prefix, 'bin')}:{os.defpath}"}

    done = subprocess.run(
        ["bash", "-ec", script()],
        cwd=folder,
        env={**shell, "no_proxy": f"{HOST.address},{shell.get('no_proxy', '')}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-2000:]
    assert "The capital of France is Paris." in done.stdout.splitlines()[-1]
    assert re.findall(rf"^{HOST.name} .* (planned|would switch|switched|recorded) ", done.stdout, re.MULTILINE) == [
        *("planned", "would switch", "switched", "recorded")
    ]
    assert record(HOST)["current"]["release"]["snapshots"][0]["path"].startswith("/srv/hub/")
