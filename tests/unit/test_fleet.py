"""Which hosts a playbook works on, and what an empty variable may take from a gateway."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.plugin_utils import _fleet


def inventory(**groups):
    return {"all": ["gpu1", "web1"], "ungrouped": [], **groups}


@pytest.mark.parametrize(
    ("groups", "part", "limit", "pattern"),
    [
        (inventory(vllm=["gpu1"], vlm=["web1"]), "removal", None, "vllm"),
        (inventory(), "removal", None, "all"),
        (inventory(gpus=["gpu1"]), "removal", "gpus", "all"),
        (inventory(gpus=["gpu1"]), "all", None, "all"),
        (inventory(llm=["gpu1", "web1"]), "all", None, "all"),
    ],
)
def test_every_host_stands_in_for_the_group_where_that_is_no_slip(groups, part, limit, pattern):
    assert _fleet.pattern(groups, is_removal=part == "removal" and not limit) == pattern


@pytest.mark.parametrize(
    ("groups", "part", "said"),
    [
        (inventory(vlm=["gpu1"]), "all", "Rename vlm"),
        (inventory(vLLM=["gpu1"]), "removal", "Rename vLLM"),
        (inventory(vllm_hosts=["gpu1"]), "removal", "name them with --limit"),
        (inventory(vllm=[]), "all", "has no hosts"),
    ],
)
def test_a_misspelt_group_is_refused(groups, part, said):
    with pytest.raises(Refusal, match=said):
        _fleet.pattern(groups, is_removal=part == "removal")
