import pytest

from lab import gpu_host


@pytest.fixture(scope="session")
def gateway():
    with gpu_host.tunnel() as url:
        yield url


@pytest.fixture(scope="session")
def first():
    """The release that the scenario began with: compiled, with CUDA graphs, and alone on its card."""
    return gpu_host.current()


@pytest.fixture(scope="session")
def card(first):
    """Gives what gpu_facts says now of the scenario's card."""
    (uuid,) = first["replicas"][0]["uuids"]
    return lambda: next(gpu for gpu in gpu_host.module("gpu_facts")["gpus"] if gpu["uuid"] == uuid)
