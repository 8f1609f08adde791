"""What protects a gateway, and which routes it passes on."""

import base64
import random
import re
import uuid

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.plugin_utils._gateway import guessing, protection, routes

KEY = "9f2c41d07be85a36c1f49d20e7b3685a"
UNSET = {"bind": "0.0.0.0", "port": 8000, "api_key": "", "api_keys": {}, "tls_certificate": ""}
UNSET |= {"allow_open": False, "allow_plain": False}


@pytest.mark.parametrize("bind", ["0.0.0.0", "::", "192.0.2.7", "2001:db8::7", "::ffff:192.0.2.7"])
@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, ["allow_open=true"]),
        ({"allow_plain": True, "tls_certificate": "/c"}, ["allow_open=true"]),
        ({"api_key": KEY}, ["allow_plain=true"]),
        ({"api_key": KEY, "allow_open": True}, ["allow_plain=true"]),
        ({"api_key": "sk-lab", "tls_certificate": "/c"}, ["guess"]),
        ({"api_key": "sk-lab", "allow_plain": True, "allow_open": True}, ["guess"]),
        ({"api_key": KEY, "tls_certificate": "/c"}, []),
        ({"api_key": KEY, "allow_plain": True}, []),
        ({"allow_open": True}, []),
    ],
)
def test_what_a_gateway_on_a_network_needs(bind, settings, said):
    refusal = " ".join(protection.lacking({**UNSET, "bind": bind, **settings}))
    assert re.findall(r"allow_\w+=true|guess|sk-lab|9f2c", refusal) == said


@pytest.mark.parametrize("bind", ["127.0.0.1", "127.77.0.1", "::1", "0:0:0:0:0:0:0:1", "::ffff:127.0.0.1"])
def test_loopback_needs_nothing(bind):
    assert protection.lacking({**UNSET, "bind": bind, "api_key": "k"}) == []


@pytest.mark.parametrize("bind", ["*", "localhost", "127.example.com", "127.0.0.999", "0127.0.0.1", "::1%lo\n stats"])
def test_only_an_ip_address_can_be_bound(bind):
    assert "must be an IP address" in protection.lacking({**UNSET, "bind": bind, "allow_open": True})[0]


@pytest.mark.parametrize(
    ("settings", "of_this_run", "words"),
    [
        ({}, [], ["allow_open", "allow_plain"]),
        ({}, ["allow_open", "allow_plain"], ["allow_open", "allow_plain"]),
        ({"allow_open": True, "allow_plain": True}, [], ["allow_open", "allow_plain"]),
        ({"allow_open": True, "allow_plain": True}, ["allow_open"], ["allow_plain"]),
        ({"api_key": KEY, "allow_plain": True}, ["allow_plain"], []),
        ({"api_key": KEY, "tls_certificate": "/c"}, [], []),
    ],
)
def test_a_key_and_tls_go_only_by_a_word_of_this_run(settings, of_this_run, words):
    given = {**UNSET, **settings}, [f"vllm_gateway_{name}" for name in of_this_run]
    assert (
        re.findall(r"(allow_\w+)=true", " ".join(protection.lost({"has_key": True, "has_tls": True}, *given))) == words
    )
    assert protection.lost({"has_key": False, "has_tls": False}, *given) == []


@pytest.mark.parametrize(
    "key",
    [
        *("changeme", "token-abc123", "x7Kq9Zp2", "...", "a" * 64, "1234567890" * 4, "k3Xp9Lw2" * 4),
        *("abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjkl123456", "a1b2c3d4e5f6g7h8i9j0", "8302719465028374"),
        *("sk-1234567890abcdef1234567890abcdef", "00112233445566778899aabbccddeeff", "P@ssw0rd1234567890!"),
        *("<YOUR_API_KEY_HERE>", "my-super-secret-vllm-key-2026", "MyCompanyProductionKey2026"),
        *("correcthorsebatterystaple", "replace-this-with-your-own-secret-api-key-before-you-deploy"),
        *("00000000-0000-0000-0000-000000000000", "123e4567-e89b-12d3-a456-426614174000"),
    ],
)
def test_a_key_that_a_person_made_up_is_guessable(key):
    assert guessing.is_guessable(key)


@pytest.mark.parametrize("size", [16, 32])
@pytest.mark.parametrize(
    "spell",
    [
        bytes.hex,
        lambda data: base64.b64encode(data).decode(),
        lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
        lambda data: str(uuid.UUID(bytes=data[:16], version=4)),
        lambda data: f"sk-search-team-{data.hex()}",
    ],
)
def test_a_random_key_is_not(spell, size):
    dice = random.Random(size)
    assert [key for key in (spell(dice.randbytes(size)) for _ in range(200)) if guessing.is_guessable(key)] == []


def passes(request, extra=()):
    method, path = request.split()
    return any(method in rule.methods.split() and re.search(rule.pattern, path) for rule in routes.rules(extra))


@pytest.mark.parametrize(
    "request_",
    [
        *("POST /v1/chat/completions", "OPTIONS /v1/chat/completions", "POST /v1/messages", "GET /v1/models"),
        *("GET /v1/responses/resp_0f3a", "POST /v1/responses/resp_0f3a/cancel", "HEAD /health", "GET /metrics/7"),
    ],
)
def test_inference_is_passed_on(request_):
    assert passes(request_)


@pytest.mark.parametrize(
    "request_",
    [
        *("POST /scale_elastic_ep", "OPTIONS /sleep", "POST /v1/load_lora_adapter", "POST /v1/fault_tolerance/apply"),
        *("DELETE /v1/models", "POST /metrics", "POST /V1/completions", "POST /v1/completions;x", "POST //tokenize"),
        *("POST /v1/completions/../../sleep", "GET /v1/responses/..", "GET /v1/responses/a%2F..", "POST /x/score"),
    ],
)
def test_nothing_else_is(request_):
    assert not passes(request_)


def test_an_extra_route_adds_itself_and_no_more():
    extra = ["/openapi.json", "POST /start_profile", "DELETE /jobs/{job_id}"]
    added = ["GET /openapi.json", "POST /start_profile", "DELETE /jobs/7"]
    others = ["GET /openapi_json", "GET /start_profile", "POST /stop_profile", "DELETE /jobs/7/log"]
    assert [request for request in added + others if passes(request, extra)] == added


@pytest.mark.parametrize(
    "entry", ["version", "/", "/v1/*", "/.*", "/a/../b", "/a }\n  stats enable", "/a'", "/$HOME", "/a\n", "GO /a", {}]
)
def test_an_extra_route_that_is_no_whole_path_is_refused(entry):
    with pytest.raises(Refusal, match="vllm_gateway_extra_routes"):
        routes.rules([entry])
