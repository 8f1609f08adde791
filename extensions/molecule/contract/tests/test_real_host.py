"""The adapters work on the host that they run on, so the contract is taken there."""

import io
import tarfile

from lab.drive import put, shell
from lab.hosts import Host
from lab.places import CHECKOUT

HOST = Host(61)
FIXTURES = f"""
import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._service.host import Host

host = pytest.fixture(lambda: Host(), name="host")
address = pytest.fixture(lambda: "{HOST.address}", name="address")
"""


def test_real_systemd_and_haproxy_keep_the_contract():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for path in (CHECKOUT / "plugins/module_utils").rglob("*.py"):
            archive.add(path, f"ansible_collections/modelops/vllm/{path.relative_to(CHECKOUT)}")
        archive.add(CHECKOUT / "tests/simulation/contract.py", "test_contract.py")
    put(HOST, "/srv/contract/sources.tgz", packed.getvalue())
    put(HOST, "/srv/contract/conftest.py", FIXTURES)
    said = shell(
        HOST, "cd /srv/contract; tar -xf sources.tgz; python3 -m pytest -q --tb=short test_contract.py </dev/null"
    )
    summary = said.splitlines()[-1]
    assert " passed in " in summary, said
