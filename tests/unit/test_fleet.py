"""Which hosts a playbook works on, and what an empty variable may take from a gateway."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._errors import Refusal
from ansible_collections.modelops.vllm.plugins.plugin_utils import _fleet, _protection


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
    assert _fleet.pattern(groups, part, limit) == pattern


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
        _fleet.pattern(groups, part)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, ["allow_open", "allow_plain"]),
        ({"allow_open": True}, ["allow_plain"]),
        ({"tls_certificate": "/c.pem", "allow_plain": True}, ["allow_open"]),
        ({"api_key": "new", "allow_plain": True}, []),
    ],
)
def test_a_key_and_tls_each_need_their_own_word_to_go(settings, words):
    given = {"api_key": "", "tls_certificate": "", "allow_open": False, "allow_plain": False, **settings}
    refusals = _protection.lost({"has_key": True, "has_tls": True}, given)
    assert [refusal.partition("set vllm_gateway_")[2].partition("=true")[0] for refusal in refusals] == words
    assert _protection.lost({"has_key": False, "has_tls": False}, given) == []
