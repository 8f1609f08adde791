from dataclasses import replace
from types import SimpleNamespace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import gpus
from ansible_collections.modelops.vllm.plugins.module_utils._service import placement, sharing
from support import builders, still_host

SHARE = "gpu-memory-utilization"

pytestmark = pytest.mark.usefixtures("host_paths")


def release(serve, **more):
    return builders.release(serve=serve, **more)


def serving(serve, *indexes):
    return builders.deployment(builders.release("old", serve=serve), replicas=builders.replicas("old", gpus=indexes))


def card(used, index=0, holder="old"):
    (found,) = gpus.parse(f"{index}, GPU-{index}, NVIDIA H200, 100000, {used}, 9.0, 580.1", "")
    holders = [{"pid": 7, "name": "python", "unit": holder, "memory_mib": used}]
    return {**found, "holders": holders if used else []}


def is_in_place(new, current, cards, **policy):
    return placement.place(still_host.host(gpus=cards), new, builders.record(current), placement.Policy(**policy))[1]


@pytest.mark.parametrize(
    ("old", "used", "new", "in_place"),
    [
        ({SHARE: 0.45}, 45000, {SHARE: 0.45}, False),
        ({SHARE: 0.45}, 45000, {SHARE: "0.5"}, False),
        ({"kv-cache-memory-bytes": "4G"}, 9000, {SHARE: 0.8}, False),
        ({SHARE: 0.5}, 50000, {SHARE: 0.49}, True),  # nothing is left for CUDA's context
        ({SHARE: 0.6}, 40000, {SHARE: 0.45}, True),  # the old one may still grow
        ({SHARE: 0.3}, 60000, {SHARE: 0.45}, True),  # it has outgrown its share
        ({SHARE: 0.1}, 10000, {}, True),
        ({SHARE: 0.1}, 10000, {SHARE: 0.1, "kv-cache-memory-bytes": "95G"}, True),
        ({SHARE: 0.1}, 10000, {SHARE: 0.1, "num-gpu-blocks-override": 10**6}, True),
        ({SHARE: 0.1}, "[N/A]", {SHARE: 0.1}, True),
    ],
)
def test_a_card_is_shared_only_if_both_shares_fit(old, used, new, in_place):
    assert is_in_place(release(new), serving(old, 0), [card(used)]) == in_place


def test_every_card_of_the_layout_needs_the_room():
    new, old = release({SHARE: 0.4}, layout="tp2"), serving({SHARE: 0.4}, 0, 1)
    assert not is_in_place(new, old, [card(40000), card(40000, 1)])
    assert is_in_place(new, old, [card(40000), card(70000, 1)])
    assert not is_in_place(new, serving({SHARE: 0.4}, 0), [card(40000), card(0, 1)])


def test_a_speed_limit_the_policy_and_a_host_without_cards_each_rule_it_out():
    new, old = release({SHARE: 0.2}), serving({SHARE: 0.2}, 0)
    assert is_in_place(replace(new, bench={"min_tok_s_user": 60}), old, [card(20000)])
    assert is_in_place(new, old, [card(20000)], side_by_side=False)
    assert is_in_place(new, serving({SHARE: 0.2}), [])


def test_a_neighbour_that_grows_during_a_start_is_noticed():
    surveys = iter([[card(40000)], [card(41000)], [card(41010)]])
    host = still_host.host(cards=SimpleNamespace(survey=surveys.__next__))
    neighbour = sharing.Neighbour(host, serving({}, 0), serving({}, 0), in_place=False)

    assert neighbour.urls == serving({}, 0).urls
    assert neighbour.has_grown()
    assert [(check["status"], "1000 MiB" in check["detail"]) for check in neighbour.checks()] == [("warn", True)]
    assert not neighbour.has_grown()
    assert [check["status"] for check in neighbour.checks()] == ["pass"]


@pytest.mark.parametrize(("index", "in_place"), [(0, True), (1, False)])
def test_a_release_that_stops_or_is_on_other_cards_is_no_neighbour(index, in_place):
    neighbour = sharing.Neighbour(still_host.host(), serving({}, 0), serving({}, index), in_place=in_place)
    assert (neighbour.has_grown(), neighbour.checks(), neighbour.urls) == (False, [], [])
