"""Runs playbooks/awx.yml with the real awx.awx modules against the stand-in of the API."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from lab.drive import BIN, environment
from support import CHECKOUT, serving
from support.awx_api import Api

SITE = {
    "vllm_awx_scm_url": "https://git.example.com/modelops/vllm.git",
    "vllm_awx_inventory": "GPU fleet",
    "vllm_awx_image": "registry.example.com/modelops-vllm-ee:1",
    "vllm_awx_credentials": ["GPU hosts", "Hub"],
}


def prepared():
    """An AWX with what the operator creates beforehand."""
    api = Api()
    api.add("organizations", name="Default")
    api.add("inventories", name=SITE["vllm_awx_inventory"])
    for name in SITE["vllm_awx_credentials"]:
        api.add("credentials", name=name)
    return api


def apply(api, site):
    variables = json.dumps({**site, "ansible_python_interpreter": sys.executable})
    command = [BIN / "ansible-playbook", "-i", "localhost,", "-c", "local", "playbooks/awx.yml", "-e", variables]
    env = {**environment(), "ANSIBLE_COLLECTIONS_PATH": str(collections()), "no_proxy": "127.0.0.1"}
    # There is no TLS here, yet each request would load every certificate of the machine.
    env.update(CONTROLLER_VERIFY_SSL="false", SSL_CERT_FILE=os.devnull)
    with serving(api) as url:
        env.update(CONTROLLER_HOST=url, CONTROLLER_OAUTH_TOKEN="secret", ANSIBLE_STDOUT_CALLBACK="default")
        return subprocess.run(
            command, cwd=CHECKOUT, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )


def collections():
    """Kept with the Python environment, so that awx.awx is downloaded once."""
    folder = Path(sys.prefix, "awx-24.6.1")
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=sys.prefix) as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--python-version=3.12"]
            subprocess.run([*pip, "--dest", scratch, "-r", CHECKOUT / "tests/awx/requirements.txt"], check=True)
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                members = [name for name in wheel.namelist() if name.startswith("ansible_collections/awx/")]
                wheel.extractall(Path(scratch, "unpacked"), members)
            Path(scratch, "unpacked").rename(folder)
    return folder
