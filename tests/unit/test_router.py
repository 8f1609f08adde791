"""What a router is told, and how many hosts a rollout takes from it at once."""

from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._router import backends
from ansible_collections.modelops.vllm.plugins.module_utils._router.backends import Member
from ansible_collections.modelops.vllm.plugins.module_utils._service.gateway_files import key_of
from ansible_collections.modelops.vllm.plugins.plugin_utils._gateway import router, routes
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import policy
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.policy import Turn
from support import builders

SETTINGS = {"bind": "10.0.0.1", "port": 8000, "router_port": 0, "api_key": "", "api_keys": {}, "extra_routes": []}
SEEN = {"is_routable": True, "bind": "::", "port": 8000, "names": {"m": "default"}, "certificate": "", "issued_to": ""}


def hosts_for(name, members):
    files = backends.render(members)
    backend = dict(map(str.split, files["names.map"].splitlines()))[f"backend-{key_of(name)}"]
    section = files["servers.cfg"].partition(f"backend {backend}\n")[2].partition("\nbackend ")[0]
    return [line.split()[1] for line in section.splitlines() if line.startswith("    server ")]


def test_a_name_leads_to_the_hosts_that_serve_it_or_are_about_to():
    members = {
        "a": Member("10.0.0.1", 8000, {"default": "default", "old": "default"}, {"new": "default"}),
        "b": Member("10.0.0.2", 8000, {"default": "default", "new": "default", "embed": "embed"}),
    }
    found = {name: hosts_for(name, members) for name in ("default", "old", "new", "embed")}
    assert found == {"default": ["a", "b"], "old": ["a"], "new": ["a", "b"], "embed": ["b"]}


def test_a_hosts_name_cannot_add_to_the_settings_and_two_never_become_one():
    member = Member("10.0.0.1", 8000, {"default": "default"})
    found = hosts_for("default", {"a b\n#": member, "a_b__": member})
    assert len(set(found)) == 2
    assert all(each.startswith("a_b__") for each in found)


def test_a_router_has_the_hosts_key_and_never_one_that_they_lack():
    hosts = {"a": {**SETTINGS, "api_key": "theirs"}}
    assert router.settings_of("r", SETTINGS, hosts)["api_key"] == "theirs"
    with pytest.raises(Refusal, match="would accept a key that a does not"):
        router.settings_of("r", {**SETTINGS, "api_key": "its own"}, hosts)
    with pytest.raises(Refusal, match="vllm_gateway_router_port"):
        router.settings_of("a", SETTINGS, hosts)


@pytest.mark.parametrize(
    ("seen", "address", "cause"),
    [
        ({"bind": "127.0.0.1"}, "gpu1", "listens only on"),
        ({"is_routable": False}, "gpu1", "Run a pivot"),
        ({}, "a b", "'a b'"),
    ],
)
def test_a_host_that_it_cannot_use_is_named(seen, address, cause):
    assert router.member("r", "a", SEEN, "gpu1", {}).address == "gpu1"
    with pytest.raises(Refusal, match=cause):
        router.member("r", "a", {**SEEN, **seen}, address, {})


@pytest.mark.parametrize("route", ["/sleep", "POST /wake_up/", "/collective_rpc"])
def test_no_setting_opens_a_sleep_route(route):
    with pytest.raises(Refusal, match="could stop the model"):
        routes._rule(route)


@pytest.mark.parametrize(
    ("hosts", "most", "batches"),
    [
        ("iiii", "", "abc d"),
        ("ssss", "1", "abcd"),
        ("iiii", "1", "a b c d"),
        ("iiii", "50%", "ab cd"),
        ("i", "", "a"),
        ("ix", "", "b a"),
        ("iid", "", "ac b"),
        ("iiix", "2", "ad bc"),
    ],
)
def test_a_service_keeps_a_host_while_waiting_would_give_it_one(hosts, most, batches):
    """Each host switches in place or side by side, or is out already: down (x) or drained."""

    def attempt(host, kind):
        found = builders.service(builders.record("old"), drained="since today" * (kind == "d"))
        wants = {"batches": ["100%"], "max_unavailable": most}
        seen = replace(found, routes=[]) if kind == "x" else found
        return builders.attempt(host, seen=seen, wants=wants, staged={"in_place": kind != "s"})

    fleet = builders.fleet(*map(attempt, "abcd", hosts))
    assert " ".join(map("".join, policy.joint_batches([fleet], Turn.BATCH))) == batches
