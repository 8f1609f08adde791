"""A secret in the wrong place is refused, and the refusal does not repeat it."""

import json
import stat

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.plugin_utils import _variables
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.settings import Settings
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import run_module, still_host, stored

SECRET = "hunter22"
LOGIN = f"http://ops:{SECRET}@127.0.0.1:9"
SECRET_VARIABLES = [
    {"https_proxy": LOGIN},
    {"HTTPS_PROXY": f"ops:{SECRET}@proxy:3128"},
    {"all_proxy": f"socks5://ops:a/{SECRET}#@proxy"},
    {"PIP_INDEX_URL": f"https://{SECRET}@mirror/simple"},
    {"PIP_EXTRA_INDEX_URL": f"https://one/simple https://ops:a/{SECRET}@two/simple"},
    {"PIP_FIND_LINKS": f"https://mirror/wheels?se=1&sig={SECRET}"},
    {"REDIS_URL": f"redis://:{SECRET}@cache"},
    {"UV_INDEX_OURS_PASSWORD": SECRET},
    {"hf_token": SECRET},
    {"OTEL_EXPORTER_OTLP_HEADERS": f"authorization=Bearer {SECRET}{SECRET}"},
]
HARMLESS = {
    "https_proxy": "http://proxy.example.com:3128",
    "no_proxy": "localhost,.example.com",
    "PIP_CONSTRAINT": "https://git.example.com:8443/team/pins@main?raw=1",
    "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
    "HF_TOKEN_PATH": "/root/token",
    "VLLM_BYTES_PER_TOKEN": "4096",
}


def refusal(call, *arguments):
    with pytest.raises(Refusal) as caught:
        call(*arguments)
    assert SECRET not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("variables", SECRET_VARIABLES)
def test_neither_the_hosts_environment_nor_a_profiles_takes_one(variables):
    (name,) = variables
    assert f"{name} holds a secret" in refusal(_variables.read, "vllm_host_environment", variables, {})
    assert f"{name} holds a secret" in refusal(Settings.parse, {"env": variables})


@pytest.mark.parametrize(
    "serve",
    [
        {"otlp-traces-endpoint": LOGIN},
        {"model-loader-extra-config": {"s3": {"secret_access_key": SECRET}}},
        {"model-loader-extra-config.password": SECRET},
        {"kv-transfer-config": json.dumps({"api_key": SECRET})},
    ],
)
def test_nor_does_an_option(serve):
    assert "holds a secret" in refusal(Settings.parse, {"serve": serve})


@pytest.mark.parametrize("name", ["model", "engine", "index", "endpoint"])
@pytest.mark.parametrize("address", [f"{LOGIN}/a.whl", f"FTP://ops:a/{SECRET}@host/a.whl"])
def test_nor_does_an_address(name, address):
    assert "holds a login" in refusal(Wishes, {"model": "smollm2-135m", name: address})


def test_what_only_looks_like_one_is_taken():
    serve = {"hf-overrides": {"eos_token": "</s>"}, "chat-template": "Basic instructions: see https://a.b/?page=1"}
    assert _variables.read("vllm_host_environment", HARMLESS, {}) == HARMLESS
    assert Settings.parse({"env": HARMLESS, "serve": serve}) == Settings(env=HARMLESS, serve=serve)


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("vllm_engine", {"source": f"{LOGIN}/vllm-1-py3-none-any.whl", "root": "/nowhere"}),
        ("vllm_engine", {"source": "0.35.0", "root": "/nowhere", "pins": ["a", f"b @ {LOGIN}/b.whl"]}),
        ("vllm_engine", {"source": "nightly", "index": f"http://127.0.0.1:9/?t={SECRET}", "misspelt": 1}),
        ("hf_snapshot", {"repo_id": "a/b", "endpoint": LOGIN}),
        ("vllm_fit", {"model": "a/b", "hardware": "1x-b300", "endpoint": LOGIN}),
        ("vllm_model_check", {"engine": "/nowhere", "model": "/nowhere", "env": {"https_proxy": LOGIN}}),
        ("vllm_smoke", {"url": LOGIN}),
    ],
)
def test_a_module_by_itself_does_not_echo_one(module, arguments):
    result = run_module(module, **arguments)
    assert result["failed"]
    assert "********" in json.dumps(result["invocation"])
    assert SECRET not in json.dumps(result)


def test_a_record_that_holds_one_from_an_earlier_version_is_for_root_alone(host_paths):
    known = stored.record()

    def modes():
        still_host.store().save(known)
        return {stat.S_IMODE(path.stat().st_mode) for path in (paths.RECORD, paths.RECORD_COPY)}

    assert modes() == {0o644}
    known.history[0].release.env["https_proxy"] = LOGIN
    assert modes() == {0o600}
