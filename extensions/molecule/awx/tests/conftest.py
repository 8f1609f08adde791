"""A controller with nothing but what the execution environment declares, and a Hub and a wheel index that can move."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import CHECKOUT, serving
from support.awx_jobs import TOKEN, Controller
from support.faulty_hub import FaultyHub, checkpoint
from support.wheel_index import NEW, OLD, WheelIndex

from lab.drive import BIN, environment
from lab.places import SSH_KEY
from lab.wheels import STANDIN_SOURCES

SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 2048}
CONFIG = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", "torch_dtype": "bfloat16", **SIZES}
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "unk_token": "w0", "vocab": {f"w{number}": number for number in range(256)}},
}


class Supply:
    """Until `move`, the nightly and the branch of every repository are at OLD. The Hub wants the token."""

    def __init__(self):
        self.index, self.head, self.commits = WheelIndex(), OLD, {}
        engine = {f"vllm/{source.name}": source.read_text() for source in STANDIN_SOURCES}
        engine["vllm/__init__.py"] += "from .cli import main\n"
        described = {"config.json": json.dumps(CONFIG).encode(), "tokenizer.json": json.dumps(TOKENIZER).encode()}
        for salt, commit in enumerate((OLD, NEW)):
            self.index.publish(commit, files=engine)
            self.commits[commit] = FaultyHub({**checkpoint(1, salt=salt), **described})
            self.commits[commit].COMMIT = commit

    def move(self):
        self.head = self.index.nightly[""] = NEW

    def hub(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, b""
        return self.commits[next((each for each in self.commits if each in request.route), self.head)](request)


@pytest.fixture(scope="session")
def supply():
    supply = Supply()
    with serving(supply.index) as supply.index_url, serving(supply.hub) as supply.hub_url:
        yield supply


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    needs = yaml.safe_load((CHECKOUT / "awx/execution-environment.yml").read_text())["dependencies"]
    packages = [needs[name]["package_pip"] for name in ("ansible_core", "ansible_runner")]
    folder, env = tmp_path_factory.mktemp("environment"), {**environment(), "UV_SYSTEM_CERTS": "1"}
    for step in (
        ["venv", "--python", sys.executable, folder],
        ["pip", "install", "--compile", "-p", folder, *packages],
    ):
        subprocess.run([BIN / "uv", "--quiet", *step], env=env, check=True)
    return folder / "bin"


@pytest.fixture(scope="session")
def awx(tmp_path_factory, programs, supply):
    listing = [BIN / "ansible-inventory", "-i", Path(__file__).parents[1] / "inventory", "--list"]
    inventory = json.loads(subprocess.check_output(listing, env=environment()))
    for variables in inventory["_meta"]["hostvars"].values():
        variables.update(
            ansible_ssh_private_key_file=str(SSH_KEY),
            vllm_model_endpoint=supply.hub_url,
            vllm_engine_index=supply.index_url,
            vllm_engine_package_index=f"{supply.index_url}/simple",
        )
    return Controller(tmp_path_factory.mktemp("jobs"), programs, inventory)
