from lab.client import QUESTION, session
from lab.drive import gateway, shell, wait_for
from lab.roles import HOST, converge


def status(key):
    headers = {"Authorization": f"Bearer {key}"}
    return session().post(f"{gateway(HOST)}/v1/completions", json=QUESTION, headers=headers, timeout=10).status_code


def test_only_the_key_gets_as_far_as_the_missing_release():
    assert (status("sk-wrong"), status("sk-lab")) == (401, 503)


def test_it_starts_at_boot_and_the_packages_own_service_does_not():
    assert shell(HOST, "systemctl is-enabled vllm-gateway haproxy").split() == ["enabled", "disabled"]


def test_a_new_key_takes_the_old_ones_place_without_a_restart():
    start = "systemctl show -p InvocationID vllm-gateway"
    before = shell(HOST, start)
    run = converge("vllm_gateway", vllm_gateway_api_key="sk-new")
    assert run.status == 0, run
    wait_for(lambda: (status("sk-lab"), status("sk-new")) == (401, 503), 10)
    assert shell(HOST, start) == before


def test_the_key_goes_only_when_that_is_asked_for(monkeypatch):
    """It comes last, since the next role's example has no key."""
    monkeypatch.delenv("VLLM_API_KEY")
    refused = converge("vllm_gateway")
    assert refused.status != 0, refused
    assert status("sk-wrong") == 401
    run = converge("vllm_gateway", vllm_gateway_allow_open=True)
    assert run.status == 0, run
    wait_for(lambda: status("sk-wrong") == 503, 10)
