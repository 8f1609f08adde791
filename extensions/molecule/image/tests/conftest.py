"""A registry that asks for a login, with images that are made from the host's own files."""

import json
import shlex
from pathlib import Path

import pytest

from lab.drive import Run, put, record, shell, wait_for
from lab.hosts import Host
from lab.places import CHECKOUT

HOST, INVENTORY = Host(18), Path(__file__).parents[1] / "inventory"
ADDRESS, PASSWORD = f"{HOST.address}:5000", "a-password-for-the-lab"
SETTINGS = f"""
version: 0.1
storage: {{filesystem: {{rootdirectory: /srv/registry}}}}
http: {{addr: "{ADDRESS}"}}
auth: {{htpasswd: {{realm: lab, path: /srv/registry.htpasswd}}}}
"""
SYSTEM = ["-C", "/", "--exclude=usr/share/[!z]*", "bin", "lib", "lib64", "sbin", "usr", "etc/ld.so.cache"]
VARIABLES = ["PATH=/opt/venv/bin:/usr/bin", "FROM_THE_IMAGE=a b", f"BUILD_TOKEN={PASSWORD}"]


class Registry:
    host, password = HOST, PASSWORD

    def run(self, playbook, *options, **variables):
        logins = [{"registry": ADDRESS, "username": "vllm", "password": PASSWORD}]
        outcome = Run(playbook, INVENTORY, *options, **{"vllm_engine_registry_logins": logins, **variables}).wait()
        assert PASSWORD not in outcome.output
        return outcome

    def build(self, *, has_engine=True, **config):
        """In /srv/layout, with the engine that serves as /opt/venv, and without its bytecode."""
        engine = record(HOST)["current"]["release"]["engine"]["path"].lstrip("/")
        files = [f"--transform=s|^{engine}|opt/venv|", "--exclude=__pycache__", *SYSTEM, *[engine] * has_engine]
        described = json.dumps({"config": {"Env": VARIABLES}, **config})
        shell(HOST, f"rm -rf /srv/layout; python3 /srv/oci.py /srv/layout it {shlex.join([described, *files])}")

    def push(self, tag):
        name = f"docker://{ADDRESS}/lab/vllm:{tag}"
        login = f"--dest-creds=vllm:{PASSWORD}"
        shell(HOST, f"skopeo copy --quiet --preserve-digests {login} oci:/srv/layout:it {name}; rm -r /srv/layout")
        return name

    def start(self):
        shell(HOST, "systemd-run --unit=registry /srv/docker-registry/usr/bin/docker-registry serve /srv/registry.yml")
        wait_for(lambda: ADDRESS in shell(HOST, "ss --listening --tcp --numeric"))

    def stop(self):
        shell(HOST, "systemctl stop registry; systemctl reset-failed")

    @property
    def engine(self):
        return record(HOST)["current"]["release"]["engine"]


@pytest.fixture(scope="session")
def registry():
    put(HOST, "/srv/oci.py", (CHECKOUT / "lab/oci.py").read_text())
    put(HOST, "/srv/registry.yml", SETTINGS)
    put(HOST, "/etc/containers/registries.conf.d/lab.conf", f'[[registry]]\nlocation = "{ADDRESS}"\ninsecure = true\n')
    # The package would start a registry on every interface, so it is only unpacked.
    shell(
        HOST,
        f"""
        cd /tmp; apt-get -qq update; apt-get -qq install --no-install-recommends skopeo apache2-utils
        apt-get -qq download docker-registry; dpkg --extract docker-registry_*.deb /srv/docker-registry
        htpasswd -ciB /srv/registry.htpasswd vllm <<< {PASSWORD}
    """,
    )
    found = Registry()
    found.start()
    yield found
    found.stop()
