"""The key, TLS, and another HAProxy on the same host."""

import contextlib
import hashlib
import json
import re
import ssl
from http.client import HTTPSConnection
from pathlib import Path

import pytest
import requests

from lab.client import QUESTION, ask, session
from lab.drive import GATEWAY_PORT, Run, gateway, put, shell
from lab.hosts import Host

HOST = Host(23)
INVENTORY = Path(__file__).parents[1] / "inventory"
KEY = "sk-lab, with 'quotes' and $igns"
TOKEN = "hf_labtokenthatmustnotleak"
URL = f"https://{HOST.address}:{GATEWAY_PORT}"
TLS = {"vllm_gateway_tls_certificate": "/root/cert.pem", "vllm_gateway_tls_key": "/root/key.pem"}
THEIR_CONFIG = f"""
defaults
    mode http
frontend theirs
    bind {HOST.address}:8078
    http-request return status 200 content-type text/plain string theirs
"""
THEIR_STATE = (
    "systemctl show -p InvocationID -p UnitFileState -p MainPID haproxy; pgrep -u haproxy; cat /etc/haproxy/haproxy.cfg"
)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """The pivot's outcome, a client that trusts the certificate, and the other HAProxy's state before it."""
    assert shell(HOST, "systemctl is-enabled haproxy || true; pgrep -c -u haproxy || true") == "disabled\n0"
    put(HOST, "/etc/haproxy/haproxy.cfg", "global\n    user haproxy" + THEIR_CONFIG)
    theirs = shell(HOST, f"systemctl enable --quiet --now haproxy; {THEIR_STATE}")
    subject = f"-subj /CN=lab -addext subjectAltName=IP:{HOST.address}"
    shell(HOST, f"cd /root; openssl req -x509 -newkey rsa:2048 -nodes {subject} -keyout key.pem -out cert.pem")
    client = session()
    client.verify = str(tmp_path_factory.mktemp("tls") / "cert.pem")
    Path(client.verify).write_text(shell(HOST, "cat /root/cert.pem"))
    secrets = {"vllm_gateway_api_key": KEY, "vllm_model_token": TOKEN}
    run = Run("pivot", INVENTORY, "--limit", HOST.name, "--diff", "-vvv", **TLS, **secrets).wait()
    assert run.outcomes == ["updated"], run
    assert "updated: the gateway's key" in run.hosts[HOST.name]["notes"]
    return run, client, theirs


@pytest.mark.parametrize(
    "path",
    [
        "/v1/completions",
        "/invocations",
        "/tokenize",
        "/health/../invocations",
        "/metrics/../invocations",
        "//v1/completions",
    ],
)
@pytest.mark.parametrize("header", [None, "Bearer wrong", "Bearer ", f"Bearer {KEY}x"])
def test_no_route_gives_inference_without_the_key(secured, path, header):
    _, client, _ = secured
    request = client.prepare_request(requests.Request("POST", URL, json=QUESTION, headers={"Authorization": header}))
    request.url = URL + path  # as written: requests would tidy the dots away

    response = client.send(request, timeout=5)

    assert (response.status_code, response.json()["error"]["type"]) == (401, "authentication_error")


def test_the_key_opens_inference_and_health_and_metrics_need_none(secured):
    _, client, _ = secured

    answer = client.post(f"{URL}/v1/completions", json=QUESTION, headers={"Authorization": f"Bearer {KEY}"}, timeout=5)

    assert answer.json()["model"] == "blue"
    assert client.get(f"{URL}/health", timeout=5).status_code == 200
    assert client.get(f"{URL}/metrics/0", timeout=5).text.startswith("vllm:generation_tokens_total")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("GET /v1/models?limit=1", 200),
        ("GET /v1/responses/resp_0f3a", 200),
        (f"GET {URL}/v1/models", 200),
        ("OPTIONS /v1/completions", 200),
        ("POST /scale_elastic_ep", 404),
        (f"POST {URL}/scale_elastic_ep", 404),
        ("OPTIONS /scale_elastic_ep", 404),
        ("POST /v1/load_lora_adapter", 404),
        ("POST /v1/completions/../../sleep", 404),
        ("GET /v1/responses/%2e%2e", 404),
        ("DELETE /v1/models", 404),
    ],
)
def test_the_key_opens_only_the_listed_routes(secured, line, status):
    trust = ssl.create_default_context(cafile=secured[1].verify)
    with contextlib.closing(HTTPSConnection(HOST.address, GATEWAY_PORT, context=trust, timeout=5)) as connection:
        connection.request(*line.split(), headers={"Authorization": f"Bearer {KEY}"})
        response = connection.getresponse()
        assert (response.status, "error" in json.load(response)) == (status, status == 404)


def test_no_secret_is_in_the_output_the_journal_or_a_file(secured):
    run, _, _ = secured
    digest = hashlib.sha256(KEY.encode()).hexdigest()
    folders = (
        "/etc /run /var/lib/modelops-vllm /var/tmp /tmp /home /root /opt/modelops-vllm/hub /opt/modelops-vllm/cache"
    )
    journal = shell(HOST, "journalctl --all --output=export | tr -cd '[:print:]'")

    for secret in ("sk-lab", TOKEN, digest, "PRIVATE KEY"):
        assert secret not in run.output
        assert secret not in journal
    assert shell(HOST, f"grep -rlIs -D skip -e sk-lab -e {TOKEN} {folders} || true") == ""
    assert shell(HOST, f"runuser -u vllm -- grep -rlIs -e {digest} -e 'PRIVATE KEY' /etc/modelops-vllm || true") == ""


def test_a_rerun_without_the_key_and_the_certificate_is_refused_and_opens_nothing(secured):
    _, client, _ = secured

    run = Run("pivot", INVENTORY, "--limit", HOST.name, vllm_gateway_api_key="").wait()

    assert run.outcomes == ["failed"], run
    (note,) = run.hosts[HOST.name]["notes"]
    assert re.findall(r"\w+=true", note) == ["vllm_gateway_allow_open=true", "vllm_gateway_allow_plain=true"]
    assert client.post(f"{URL}/v1/completions", json=QUESTION, timeout=5).status_code == 401


def test_the_hosts_own_haproxy_is_left_alone_and_its_port_is_not_shared(secured):
    _, client, theirs = secured

    run = Run("pivot", INVENTORY, "--limit", HOST.name, vllm_gateway_port=8078, vllm_gateway_api_key=KEY, **TLS).wait()

    assert run.outcomes == ["failed"], run
    assert "did not take its settings" in run.output
    assert shell(HOST, THEIR_STATE) == theirs
    assert {session().get(f"http://{HOST.address}:8078", timeout=5).text for _ in range(20)} == {"theirs"}
    shell(HOST, "systemctl restart vllm-gateway")
    assert client.get(f"{URL}/health", timeout=5).status_code == 200


def test_the_words_of_the_refusal_take_both_away(secured):
    words = ["-e", "vllm_gateway_allow_open=true", "-e", "vllm_gateway_allow_plain=true"]

    run = Run("pivot", INVENTORY, "--limit", HOST.name, *words).wait()

    assert run.outcomes == ["updated"], run
    assert ask(gateway(HOST)).source == "blue"
