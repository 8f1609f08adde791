from pathlib import Path

import pytest

from lab.hosts import Host


@pytest.fixture
def inventory():
    return Path(__file__).parents[1] / "inventory"


@pytest.fixture
def server():
    """It serves smollm2-135m."""
    return Host(11)
