"""Hosts whose record, gateway and units disagree. Every candidate here has room to start beside `blue`."""

import json
from itertools import groupby

import pytest

from lab.client import ask
from lab.drive import gateway, lab, put, record, shell, wait_for

RECORD, COPY = "/var/lib/modelops-vllm/record.json", "/etc/modelops-vllm/record-copy.json"
SERVERS = "/etc/modelops-vllm/gateway/servers.cfg"
NONSENSE = {"model": "bad", "layout": "tp4", "vllm_pivot_env": {"STANDIN_FAULT": "nonsense"}, "vllm_pivot_batches": [3]}
# Both stand in front of systemctl. A commit calls it between any two of its steps.
DISTURBS_A_COMMIT = """#!/bin/sh
if grep -q vllm-switch /proc/self/cgroup && grep -q '"name": "commit"' /run/modelops-vllm/job.json; then
    /usr/bin/systemctl %s vllm-gateway; echo >> /run/disturbed; sleep 0.3
fi
exec /usr/bin/systemctl "$@"
"""
FAILS_ONCE = """#!/bin/sh
case "$*" in "enable --no-reload vllm-green"*) rm /usr/local/bin/systemctl; exit 1;; esac
exec /usr/bin/systemctl "$@"
"""


def answerers(fleet, host):
    """The client's story without its errors, for a gateway that the test itself disturbs."""
    return [name for name, _ in groupby(each for each in fleet.story(host) if each in ("blue", "green", "bad"))]


def replica(host):
    return record(host)["current"]["replicas"][0]


def lowest_free_port(host):
    return 18100 + (replica(host)["port"] == 18100)


def older(host):
    """The record as it was before the current release, when another ran on another port."""
    known, port = record(host), replica(host)["port"]
    text = json.dumps({**known["current"], "since": "2026-01-01T00:00:00Z"})
    current = json.loads(text.replace("blue", "grey").replace(str(port), str(port + 50)))
    return json.dumps({"format": 2, "services": {"default": {**known, "current": current}}})


def point_gateway_at(host, port, *, then="systemctl reload vllm-gateway; sleep 1"):
    shell(host, rf"sed -i -E 's/(server r0 [0-9.]+):[0-9]+/\1:{port}/' {SERVERS}; {then}")


def test_a_lost_record_an_old_one_and_old_routes_are_put_right_and_no_client_hears_the_candidate(fleet):
    lost, old, misrouted = fleet.hosts
    before = [record(host)["current"] for host in fleet.hosts]
    put(old, RECORD, older(old))
    shell(lost, f"mv {RECORD} /root")
    point_gateway_at(misrouted, lowest_free_port(misrouted))

    run = fleet.run("pivot", **NONSENSE)

    assert [fleet.story(host) for host in (lost, old)] == [["blue"]] * 2
    assert answerers(fleet, misrouted) == ["blue"]
    assert fleet.story(misrouted)[-1] == "blue"
    assert run.outcomes == ["rolled back"] * 3, run
    assert [record(host)["current"] for host in fleet.hosts] == before
    for host, said in zip(fleet.hosts, ["record.json is missing", "record.json is out of date", "servers.cfg is"]):
        assert said in run.hosts[host.name]["notes"][0]
    assert "grey" in shell(old, "cat /var/lib/modelops-vllm/record.replaced")


@pytest.mark.parametrize("verb", ["reload", "restart"])
def test_a_commit_survives_the_gateway_reading_its_files_again_at_every_step(fleet, verb):
    host = fleet.hosts[0]
    put(host, "/usr/local/bin/systemctl", DISTURBS_A_COMMIT % verb, "755")

    run = fleet.run("pivot", host, model="green")

    assert int(shell(host, "rm /usr/local/bin/systemctl; wc -l < /run/disturbed; rm /run/disturbed")) > 3
    assert run.outcomes == ["switched"], run
    assert (answerers(fleet, host), fleet.story(host)[-1]) == (["blue", "green"], "green")


def test_without_any_evidence_nothing_is_touched_and_both_remedies_work(fleet):
    hosts = lost, old = fleet.hosts[:2]
    names = [replica(host)["unit"] for host in hosts]
    put(old, RECORD, older(old))
    shell(old, f"rm {COPY}")
    shell(lost, f"mv {RECORD} /root; rm {COPY}")

    status, run, pruned = (fleet.run(playbook, *hosts, **NONSENSE) for playbook in ("status", "pivot", "prune"))

    assert (status.outcomes, run.outcomes, pruned.outcomes) == (["drifted"] * 2, ["failed"] * 2, ["failed"] * 2), run
    for host, name in zip(hosts, names):
        assert f"sends clients to {name}" in run.hosts[host.name]["notes"][0]
        assert fleet.story(host) == ["blue"]

    shell(lost, f"mv /root/record.json {RECORD}")
    assert fleet.run("remove", old).outcomes == ["removed"]
    assert fleet.run("pivot", *hosts).outcomes == ["unchanged", "switched"]
    assert [fleet.story(host)[-1] for host in hosts] == ["blue"] * 2


def test_the_advice_for_a_damaged_record_works_and_a_boot_trusts_no_old_record(fleet):
    damaged, old = fleet.hosts[:2]
    before = [record(host)["current"] for host in (damaged, old)]
    shell(damaged, f"truncate --size=100 {RECORD}")
    put(old, RECORD, older(old))
    point_gateway_at(old, 18199, then="sync")

    lab("power-cycle", old)
    refused = fleet.run("pivot", damaged)
    shell(damaged, f"mv {RECORD} /root")

    assert "Move it away" in " ".join(refused.output.split())
    assert fleet.run("pivot", damaged).outcomes == ["unchanged"]
    assert fleet.story(damaged) == ["blue"]
    wait_for(lambda: ask(gateway(old)).source == "blue")
    fleet.wait_until(old, "! systemctl is-active -q vllm-switch")
    assert [record(host)["current"] for host in (damaged, old)] == before


def test_a_deleted_unit_a_moved_one_and_an_added_server_leave_nothing_behind(fleet):
    deleted, moved, added = fleet.hosts
    shell(deleted, f"rm /etc/systemd/system/{replica(deleted)['unit']}; systemctl daemon-reload")
    name, port = replica(moved)["unit"], replica(moved)["port"]
    shell(moved, f"sed -i s/={port}/=18190/ /etc/systemd/system/{name}; systemctl daemon-reload")
    shell(moved, f"systemctl restart {name}")
    line = f"    server extra {added.address}:{lowest_free_port(added)}"
    shell(added, f"echo '{line}' >> {SERVERS}; systemctl reload vllm-gateway")
    fleet.set_fault(moved, "green", "nonsense")
    fleet.set_fault(added, "green", "nonsense")

    status = fleet.run("status")
    run = fleet.run("pivot", model="green", vllm_pivot_batches=[3])

    assert status.outcomes == ["drifted", "not answering", "drifted"], status
    assert run.outcomes == ["switched", "rolled back", "rolled back"], run
    assert [answerers(fleet, host) for host in fleet.hosts] == [["blue", "green"], ["blue"], ["blue"]]
    assert [fleet.story(host)[-1] for host in fleet.hosts] == ["green", "blue", "blue"]
    assert shell(deleted, "pgrep -c -u vllm") == "1"
    assert fleet.run("status").outcomes == ["recorded"] * 3


def test_a_commit_that_fails_after_the_records_write_is_finished_and_reported_as_a_switch(fleet):
    host = fleet.hosts[0]
    put(host, "/usr/local/bin/systemctl", FAILS_ONCE, "755")

    run = fleet.run("pivot", host, model="green")

    assert run.outcomes == ["switched"], run
    assert "systemctl exited with status 1" in run.hosts[host.name]["notes"][0]
    assert run.hosts[host.name]["serving"].startswith("green")
    assert fleet.story(host) == ["blue", "green"]
