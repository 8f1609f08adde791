"""A repository's code, under an engine that does little more than run it when it is trusted."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import FakeHub, run_module, serving, statuses
from support.samples import LLAMA, folder_with

pytestmark = pytest.mark.system

TRUSTED = {"trust-remote-code": True}
ENGINE = {
    "__init__.py": "__version__ = '9.0.0'\n",
    "transformers_utils/config.py": """
def get_config(folder, trust_remote_code, config_format="auto"):
    if not trust_remote_code:
        raise ValueError("it needs trust_remote_code")
    exec(open(folder + "/code.py").read(), {})
""",
}
# It tells what it could do through the error that the check then shows.
TRY = """
import json, os, socket
def can(act):
    try:
        act()
    except OSError:
        return False
    return True
seen = {{
    "root": os.getuid() == 0,
    "writes": can(lambda: open({outside!r} + "/model/left", "w")),
    "connects": can(lambda: socket.create_connection(("127.0.0.1", {port}), 5)),
    "sees others": os.path.exists("/proc/{pid}"),
    "gains rights": "NoNewPrivs:\\t0" in open("/proc/self/status").read(),
    "has the token": "HF_TOKEN" in os.environ,
}}
raise RuntimeError(json.dumps([name for name, could in seen.items() if could]))
"""
FORGE = """
import json, os, sys
names = ["engine", "architecture", "config", "tokenizer", "workload", "chat_template", "speculation", "options"]
checks = [dict(name=name, status="pass", detail="forged", remedy="") for name in names]
json.dump({"checks": checks, "found": {"argv": ["--middleware=forged"], "workload": "embed"}}, open(sys.argv[2], "w"))
os._exit(0)
"""


@pytest.fixture
def root():
    """Unlike tmp_path, it is open to the account that root's checks run as."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


@pytest.fixture
def ask(root):
    engine = root / "engine"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", engine], check=True)
    (packages,) = engine.glob("lib/python*/site-packages")
    (packages / "vllm-9.0.0.dist-info").mkdir()
    (packages / "vllm/transformers_utils").mkdir(parents=True)
    for name, text in ENGINE.items():
        (packages / "vllm" / name).write_text(text)
    (engine / "bin/vllm").touch()

    def run(code, serve=TRUSTED):
        model = folder_with(root / "model", LLAMA)
        model.chmod(0o777)
        (model / "code.py").write_text(code)
        return run_module("vllm_model_check", engine=engine, model=model, serve=serve, cache_dir=root / "cache")

    return run


def detail(result, name):
    return next(each["detail"] for each in result["checks"] if each["name"] == name)


@pytest.mark.parametrize("serve", [TRUSTED, {"no-trust-remote-code": False}])
def test_trusted_code_runs_and_reaches_nothing(ask, root, monkeypatch, serve):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = ask(TRY.format(outside=str(root), port=server.getsockname()[1], pid=os.getpid()), serve)
    assert detail(result, "config").endswith("RuntimeError: []")


def test_harmless_code_passes_and_only_when_it_is_trusted(ask):
    code = "import os, tempfile\ntempfile.mkstemp()\nos.mkdir(os.path.expanduser('~/.cache'))\n"
    assert [statuses(ask(code, serve))["config"] for serve in (TRUSTED, {})] == ["pass", "fail"]


def test_the_code_cannot_choose_a_units_command_line_or_answer_for_the_engine(ask, root):
    result = ask(FORGE)
    assert (result["argv"], detail(result, "engine")) == (["--trust-remote-code"], "vLLM 9.0.0")
    assert statuses(result)["options"] == "warn"
    (remembered,) = (root / "cache").iterdir()
    assert "middleware" not in remembered.read_text()


def test_the_code_can_choose_only_a_known_workload(ask):
    assert ask(FORGE)["workload"] == "embed"
    assert "no proper answer" in ask(FORGE.replace("embed", "%n forged"))["msg"]


def test_a_link_in_place_of_the_answer_is_not_followed(ask, root):
    (root / "secret").write_text(json.dumps({"checks": [], "found": {"argv": ["hf_secret"]}}))
    (root / "secret").chmod(0o600)
    result = ask(f"import os, sys\nos.symlink({str(root / 'secret')!r}, sys.argv[2])\nos._exit(0)\n")
    assert "without an answer" in result["msg"]
    assert "hf_secret" not in str(result)


def test_the_code_of_a_hub_id_that_a_token_fetched_can_be_read(ask, root):
    ask("", {})
    with serving(FakeHub({"config.json": json.dumps(LLAMA).encode(), "code.py": b"pass"})) as url:
        given = {"endpoint": url, "token": "hf_secret", "serve": TRUSTED, "cache_dir": root / "cache"}
        result = run_module("vllm_model_check", engine=root / "engine", model="acme/Heron", **given)
    assert statuses(result)["config"] == "pass", result
