"""Two routers in front of the three hosts. They lie on the first two hosts, under names of their own."""

import contextlib
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import yaml

from lab.client import QUESTION, ask, session
from lab.drive import GATEWAY_PORT, Run, lab, put, shell, wait_for
from lab.hosts import Host
from lab.places import SSH_KEY

INVENTORY, PORT = Path(__file__).parents[1] / "inventory", 8079
ROUTERS = {f"rtr{number}": f"http://{Host(number).address}:{PORT}" for number in (21, 22)}
URL = ROUTERS["rtr21"]
IN_PLACE = {"vllm_service_side_by_side": False}
# In the gateway's place. Once it has a router's request it wants every packet signed, and so drops them all.
GOES_DARK = """
import socket, struct, sys, time
TCP_MD5SIG, listener = 14, socket.create_server((sys.argv[1], int(sys.argv[2])))
while True:
    client, (peer, _port) = listener.accept()
    if (head := client.recv(9999).lower()).startswith(b"post") and b"x-modelops-model" in head:
        break
    client.sendall(b"HTTP/1.1 204 No Content\\r\\n\\r\\n")
time.sleep(0.5)
key = struct.pack("H2x4s120x2xH4x80s", socket.AF_INET, socket.inet_aton(peer), 3, b"key")
for each in (listener, client):
    each.setsockopt(socket.IPPROTO_TCP, TCP_MD5SIG, key)
time.sleep(300)
"""


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    """The options that add the routers to the inventory."""
    folder = tmp_path_factory.mktemp("routers")
    as_hosts = yaml.safe_load((INVENTORY / "group_vars/vllm.yml").read_text())
    own = {"vllm_gateway_router_port": PORT, "ansible_ssh_private_key_file": str(SSH_KEY)}
    group = {"hosts": dict.fromkeys(ROUTERS), "vars": {**as_hosts, **own}}
    (folder / "hosts.json").write_text(json.dumps({"vllm_router": group}))
    options = ("-i", str(folder / "hosts.json"))
    assert (run := Run("router", INVENTORY, *options).wait()).status == 0, run
    yield options
    assert (run := Run("uninstall", INVENTORY, *options, "--limit=vllm_router").wait()).status == 0, run
    assert [ask(url).status for url in ROUTERS.values()] == [0, 0]


def post(request, url=URL, path="completions", **headers):
    return session().post(f"{url}/v1/{path}", json={**QUESTION, **request}, headers=headers, timeout=60)


def engine_of(response):
    return response.json()["system_fingerprint"]


@contextlib.contextmanager
def clients():
    """Short requests and streams of about a second, on both routers. Counts the releases that answered, and errors."""
    seen, finished = Counter(), threading.Event()

    def keep_asking(url, request):
        while not finished.wait(0.05):
            try:
                text = post({**request, "prompt": str(time.time())}, url).text
            except requests.RequestException as error:
                text = repr(error)
            is_whole = text.endswith("[DONE]\n\n") if request else '"choices"' in text
            seen[text.partition('"model": "')[2].partition('"')[0] if is_whole else text] += 1

    with ThreadPoolExecutor(6) as pool:
        try:
            for url in ROUTERS.values():
                for request in ({}, *[{"stream": True, "max_tokens": 150}] * 2):
                    pool.submit(keep_asking, url, request)
            yield seen
            time.sleep(1)
        finally:
            finished.set()


@pytest.mark.journey
def test_no_request_fails_while_three_hosts_switch_in_place_and_the_new_name_is_routed(fleet, routed):
    with clients() as seen:
        run = fleet.run("pivot", options=routed, model="green", vllm_pivot_batches=[3], **IN_PLACE)
    assert run.outcomes == ["switched"] * 3, run
    assert set(seen) == {"blue", "green"}
    assert [fleet.story(host) for host in fleet.hosts] == [["blue", "-", "green"]] * 3
    assert [post({"model": name}).status_code for name in ("green", "blue")] == [200, 404]


def test_no_request_fails_while_a_canary_does(fleet, routed):
    with clients() as seen:
        run = fleet.run("pivot", options=routed, model="bad", vllm_pivot_env={"STANDIN_FAULT": "nonsense"})
    assert run.outcomes[0] == "rolled back", run
    assert set(seen) == {"blue"}
    assert fleet.story(fleet.hosts[0]) == ["blue", "-", "blue"]


def test_no_request_fails_when_the_controller_is_killed_and_the_host_comes_back_by_itself(fleet, routed):
    canary = fleet.hosts[0]
    with clients() as seen:
        pivot = fleet.begin("pivot", options=routed, model="bad", vllm_pivot_env={"STANDIN_FAULT": "slow-start"})
        fleet.wait_for_progress(canary, "loading weights")
        pivot.process.kill()
        pivot.wait()
        fleet.wait_until(canary, "[ ! -e /run/modelops-vllm/switch.json ]")
    assert set(seen) == {"blue"}
    assert fleet.story(canary) == ["blue", "-", "blue"]
    wait_for(lambda: len({engine_of(post({"prompt": str(number)})) for number in range(40)}) == 3, 10)


def test_when_a_host_loses_power_only_the_requests_on_it_fail(fleet, routed):
    def stream(number):
        with contextlib.suppress(requests.RequestException):
            return post({"prompt": str(number), "stream": True, "until": "over"}).text.endswith("[DONE]\n\n")
        return False

    lost = fleet.hosts[2]
    with ThreadPoolExecutor(24) as pool:
        streams = [pool.submit(stream, number) for number in range(24)]
        time.sleep(2)
        on_it = int(shell(lost, f"ss -Htn state established src {lost.address}:{GATEWAY_PORT} | wc -l"))
        reboot = threading.Thread(target=lab, args=("power-cycle", lost))
        reboot.start()
        wait_for(lambda: any(each.done() for each in streams), 30)
        later = {post({"prompt": str(number)}).status_code for number in range(200)}
        reboot.join()
        for host in fleet.hosts[:2]:
            fleet.set_fault(host, "blue", "over")
    assert later == {200}
    assert 0 < sum(not each.result() for each in streams) <= on_it < 24


def test_a_request_on_a_host_that_falls_silent_ends_within_30_s_and_is_not_tried_again(fleet, routed):
    dark = fleet.hosts[2]
    put(dark, "/root/dark.py", GOES_DARK)
    impostor = f"systemd-run --collect --unit=dark python3 /root/dark.py {dark.address} {GATEWAY_PORT}"
    shell(dark, f"systemctl stop vllm-watchdog.timer vllm-gateway; {impostor}; sleep 3")
    try:
        for number in range(60):
            began = time.monotonic()
            if not (response := post({"prompt": str(number)})).ok:
                break
        assert (response.status_code, 10 < time.monotonic() - began < 30) == (502, True)
        assert {post({"prompt": str(number)}).status_code for number in range(30)} == {200}
    finally:
        shell(dark, "systemctl stop dark || true; systemctl start vllm-gateway vllm-watchdog.timer")


@pytest.mark.journey
def test_a_conversation_stays_on_one_host_through_any_router_until_that_is_too_busy(fleet, routed):
    def turn(topic, length, url):
        more = [{"role": "assistant", "content": "Yes."}, {"role": "user", "content": f"And {length}?"}] * length
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f'On "{topic}"'}, *more]
        return engine_of(post({"messages": messages}, url, "chat/completions"))

    wait_for(lambda: all(len({turn(topic, 0, url) for topic in range(30)}) == 3 for url in ROUTERS.values()), 10)
    assert all(len({turn(topic, n, url) for n in range(3) for url in ROUTERS.values()}) == 1 for topic in range(10))
    assert len({engine_of(post({"prompt": str(n)}, **{"X-Session-Id": "one"})) for n in range(10)}) == 1
    with ThreadPoolExecutor(48) as pool:
        loads = Counter(map(engine_of, pool.map(lambda _number: post({"max_tokens": 400}), range(48))))
    assert max(loads.values()) <= 1.25 * 16 + 5


def test_a_body_of_any_allowed_size_is_tried_on_another_host_but_an_engines_own_503_is_not(fleet, routed):
    def requests_logged():
        return sum(int(shell(it, "journalctl -u vllm-gateway | grep -c ' 599 ' || true")) for it in fleet.hosts)

    before = requests_logged()
    assert post({"status": "503 Service Unavailable"}).status_code == 503
    assert wait_for(lambda: requests_logged() - before, 5) == 1

    closed = fleet.hosts[2]
    # The requests come before the routers have polled twice, so only a second try can save one.
    for size in (10, 450_000, 500_000, 1_200_000, 20_000_000):
        shell(closed, "systemctl restart vllm-gateway; sleep 1.2; systemctl stop vllm-gateway")
        with ThreadPoolExecutor(8) as pool:
            sent = pool.map(lambda number, size=size: post({"prompt": f"{number}{'a' * size}"}), range(8))
            assert {each.status_code for each in sent} == {200}
    shell(closed, "systemctl start vllm-gateway")
    assert post({"prompt": "a" * (33 << 20)}).status_code == 413


def test_the_routers_follow_the_hosts_to_a_key_and_tls_and_a_second_run_changes_nothing(fleet, routed, tmp_path):
    key, trusted = "sk-for-the-fleet", str(tmp_path / "trusted.pem")
    secure = {"vllm_gateway_tls_certificate": "/root/routed.pem", "vllm_gateway_trust_file": trusted}
    in_turn = (*routed, "--forks=1")  # a router and a host are one machine
    assert (run := fleet.run("certificate", options=in_turn, **secure)).status == 0, run
    run = fleet.run("pivot", options=(*routed, "-vv", "--diff"), vllm_gateway_api_key=key, **secure)
    try:
        assert run.outcomes == ["updated"] * 3, run
        assert key not in run.output
        url = f"{URL.replace('http', 'https')}/v1/completions"
        headers = ({}, {"Authorization": f"Bearer {key}"})
        sent = [session().post(url, json=QUESTION, headers=each, verify=trusted, timeout=9) for each in headers]
        assert [each.status_code for each in sent] == [401, 200]
        again = fleet.run("router", options=routed, vllm_gateway_api_key=key, **secure)
        assert again.output.count("changed=0") == 2, again
        assert fleet.run("router", options=routed).status != 0, "it must not lose its key by an omission"
    finally:
        back = fleet.run("pivot", options=routed, vllm_gateway_allow_open=True, vllm_gateway_allow_plain=True)
    assert (back.status, ask(URL).status) == (0, 200), back
