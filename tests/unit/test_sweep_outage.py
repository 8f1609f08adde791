"""A sweep leaves a host serving, unless the operator has named them all."""

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import outage

SERVES, IDLE = "blue tp8 (1234abcd)", "nothing"
GROUPS = {"all": ["gpu1", "gpu2", "spare", "web"], "vllm": ["gpu1", "gpu2", "spare"]}
BOTH = {"gpu1", "gpu2"}


@pytest.fixture
def inventory():
    inventory = InventoryManager(DataLoader(), parse=False)
    for group in ("prod", "vllm", "b300"):
        inventory.add_group(group)
    inventory.groups["prod"].add_child_group(inventory.groups["vllm"])
    inventory.groups["vllm"].add_child_group(inventory.groups["b300"])
    for host in BOTH:
        inventory.add_host(host, "b300")
    inventory.reconcile_inventory()
    return inventory


@pytest.mark.parametrize("limit", ["", "all", "vllm", "prod", "*", "gpu*", "~gpu.", "b300[0:1]", "!web", "all:!gpu1"])
def test_a_pattern_or_a_word_for_the_whole_fleet_names_no_host(inventory, limit):
    assert outage.named(inventory, limit, "vllm", ["/inventory"]) == set()


@pytest.mark.parametrize(
    ("limit", "in_play", "source", "hosts"),
    [
        ("gpu1,gpu2", "vllm", "/inventory", BOTH),
        ("gpu1:gpu*", "vllm", "/inventory", {"gpu1"}),
        ("b300", "vllm", "/inventory", BOTH),
        ("all:&b300", "vllm", "/inventory", BOTH),
        ("", ["gpu1", "gpu2"], "/inventory", BOTH),
        ("", "b300", "/inventory", set()),
        ("", "all", "gpu1,", {"gpu1"}),
    ],
)
def test_a_limit_a_play_and_a_list_of_hosts_can_name_them(inventory, limit, in_play, source, hosts):
    assert outage.named(inventory, limit, in_play, [source]) == hosts


def test_a_limit_can_be_a_file(inventory, tmp_path):
    (tmp_path / "hosts").write_text("gpu1\ngpu2\n")
    assert outage.named(inventory, f"@{tmp_path}/hosts", "vllm", []) == BOTH


@pytest.mark.parametrize("state", [SERVES, "unknown"])
def test_the_whole_fleet_is_refused_with_both_ways_on(state):
    with pytest.raises(Refusal, match=r"--limit gpu2,spare\. To accept .* --limit gpu1,gpu2,spare\."):
        outage.check(GROUPS, {"gpu2"}, {"gpu1": state, "gpu2": SERVES, "spare": IDLE}, {})


def test_a_fleet_of_one_must_be_named_too():
    with pytest.raises(Refusal, match=r"gpu1\. To accept the outage, run it with --limit gpu1\."):
        outage.check({"all": ["gpu1"]}, set(), {"gpu1": SERVES}, {})


@pytest.mark.parametrize(("chosen", "state"), [(BOTH, SERVES), (set(), IDLE)])
def test_hosts_that_were_named_or_serve_nothing_need_no_one_asked(chosen, state):
    assert outage.check(GROUPS, chosen, {"gpu1": state, "gpu2": state}, {}) == []


@pytest.mark.parametrize("useless", [{"serves": False}, {"unreachable": True}])
def test_a_host_that_is_left_out_counts_only_if_it_serves(useless):
    states = {"gpu1": SERVES, "gpu2": SERVES}
    assert outage.check(GROUPS, set(), states, {}) == ["spare"]
    assert outage.check(GROUPS, set(), states, {"spare": {"serves": True}}) == []
    with pytest.raises(Refusal, match="every host that serves"):
        outage.check(GROUPS, set(), states, {"spare": useless})
