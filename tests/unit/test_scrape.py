import copy
import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.plugin_utils._scrape import files, targets
from support import CHECKOUT

CURRENT = json.loads((CHECKOUT / "tests/fixtures/record-format-1.json").read_text())["current"]


def host(bind="0.0.0.0:8000", address="", ssh_address="gpu1.example.com", replicas=1, **release):
    current = copy.deepcopy(CURRENT)
    current["replicas"] *= replicas
    current["release"].update(release)
    gateway = f"frontend clients\n    bind {bind}\n"
    return {"services": {"default": current}, "gateway": gateway, "ssh_address": ssh_address, "address": address}


def urls(found):
    return ["{__scheme__}://{0}{__metrics_path__}".format(*each["targets"], **each["labels"]) for each in found]


@pytest.mark.parametrize(
    ("seen", "url"),
    [
        (host(), "http://gpu1.example.com:8000"),
        (host(":::8000"), "http://gpu1.example.com:8000"),
        (host(":::8000", ssh_address="2001:db8::1"), "http://[2001:db8::1]:8000"),
        (host("192.0.2.7:9000"), "http://192.0.2.7:9000"),
        (host("2001:db8::7:443 ssl crt /tls.pem"), "https://[2001:db8::7]:443"),
        (host("192.0.2.7:443 ssl crt /tls.pem", address="llm.example.com"), "https://llm.example.com:443"),
    ],
)
def test_the_address_is_one_that_prometheus_can_reach(seen, url):
    assert urls(targets({"gpu1": seen})) == [f"{url}/metrics/0"]


def test_each_replica_is_an_instance_and_names_its_speculation():
    found = targets({"gpu1": host(replicas=2, serve={"speculative-config": {"method": "eagle3"}})})
    assert [url[-10:] for url in urls(found)] == ["/metrics/0", "/metrics/1"]
    assert [(each["labels"]["instance"], each["labels"]["speculative"]) for each in found] == [
        ("gpu1/0", "eagle3"),
        ("gpu1/1", "eagle3"),
    ]


def test_a_worker_and_an_idle_host_have_no_target():
    seen = {"head": host(group={"rank": 0}), "worker": host(group={"rank": 1}), "idle": {"services": {"default": None}}}
    assert [each["labels"]["host"] for each in targets(seen)] == ["head"]


def test_only_an_unread_host_of_the_inventory_keeps_its_targets():
    names = ("unread", "retired", "emptied")
    earlier = json.dumps(targets({name: host(ssh_address=name) for name in names}))
    found = targets({"emptied": {"services": {"default": None}}}, earlier, ["unread", "emptied"])
    assert urls(found) == ["http://unread:8000/metrics/0"]


@pytest.mark.parametrize(
    ("seen", "earlier", "said"),
    [
        ({"a": host("127.0.0.1:8000"), "b": host("127.0.0.1:8000")}, "", "a and b would both be scraped at 127.0.0.1"),
        ({"a": host(address="llm.example.com:443")}, "", "without a scheme or a port"),
        ({"a": {**host(), "gateway": ""}}, "", "on a name no address"),
        ({}, "[{", "cannot be read"),
    ],
)
def test_what_is_refused(seen, earlier, said):
    with pytest.raises(Refusal, match=said):
        targets(seen, earlier)


def test_a_target_that_was_added_by_hand_stays():
    added = [{"targets": ["old:8000"]}, {"targets": ["gpu1:9400"], "labels": {"host": "gpu1"}}]
    written = targets({"gpu1": host()})
    assert targets({"gpu1": host()}, json.dumps(added + written), ["gpu1"]) == written + added


def test_each_service_has_targets_under_its_name():
    seen = host()
    seen["services"]["embed"] = CURRENT
    found = files({"gpu1": seen})
    assert [
        (each["labels"].get("service"), each["labels"]["__metrics_path__"]) for it in found.values() for each in it
    ] == [
        *(("default", "/metrics/0"), ("embed", "/services/embed/metrics/0")),
        *(("default", "/gateway/metrics"), (None, "/gateway/teams"), ("embed", "/services/embed/gateway/metrics")),
    ]
    assert files({}, json.dumps(found["vllm-targets.json"]), ["gpu1"]) == found
