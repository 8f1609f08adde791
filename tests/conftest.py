import sys
from pathlib import Path

import hypothesis
import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._engine import install as engines
from ansible_collections.modelops.vllm.plugins.module_utils._engine.recipe import Wanted
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import sandbox
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._service import gateway_settings
from support import serving
from support.faulty_hub import FaultyHub, checkpoint
from support.wheel_index import WheelIndex

# The same examples in every run, and no verdict on the machine's speed.
hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _patient_sandbox(monkeypatch):
    """On a busy machine, sound code can outlast the sandbox's clock. Its limit of CPU time stays."""
    monkeypatch.setattr(sandbox, "SECONDS", 600)


@pytest.fixture
def host_paths(tmp_path, monkeypatch):
    """Moves a host's fixed places into the test's folder."""
    for module in (paths, gateway_settings):
        for name, path in vars(module).items():
            if isinstance(path, Path):
                monkeypatch.setattr(module, name, tmp_path / "host" / path.relative_to("/"))
    paths.STATE.mkdir(parents=True)


@pytest.fixture
def faulty_hub(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hf-home")))
    hub = FaultyHub(checkpoint(3))
    with serving(hub) as hub.url:
        yield hub
        hub.closing.set()


@pytest.fixture
def index(monkeypatch):
    monkeypatch.delenv("UV_CACHE_DIR", raising=False)
    index = WheelIndex()
    with serving(index) as index.url:
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"{index.url}/simple")
        yield index


@pytest.fixture
def install(index, tmp_path):
    """Installs on the host of that name, in this process."""

    def run(source, host="one", work=engines.ensure, dry_run=False, **wanted):
        usual = {"index": index.url, "python": sys.executable, "cache_dir": str(tmp_path / host / "cache/uv")}
        return work(Wanted(str(source), tmp_path / host / "engines", **{**usual, **wanted}), dry_run=dry_run)

    return run
