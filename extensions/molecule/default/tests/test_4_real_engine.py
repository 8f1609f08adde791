"""The gates, failing on real vLLM."""

import json
import subprocess

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import bundle
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import probe
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.beside import DECODING_FAULT, damaged_copy, serving_beside
from lab.client import Poller
from lab.drive import BIN, Run, environment, gateway, put, record, shell
from lab.places import CHECKOUT

TEXT = st.text(st.sampled_from("ab-_.=+ \"'%$\\{}\n;#é")).filter(lambda text: text != "--")
OPTIONS = st.fixed_dictionaries(
    {
        "response-role": TEXT,
        "enable-prefix-caching": st.booleans(),
        "disable-log-stats": st.booleans(),
        "override-generation-config": st.dictionaries(TEXT, TEXT | st.booleans() | st.none(), min_size=1),
        "allowed-origins": st.lists(TEXT),
        "middleware": st.lists(TEXT, min_size=1),
        "served-model-name": st.lists(TEXT.map("x{}".format), min_size=1),
    }
)
PARSE = """
import json, sys
sys.path.insert(0, "/tmp/probe.pyz")
from modelops_vllm._gates.model import probe_options
from modelops_vllm._spec import options
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.utils.argparse_utils import FlexibleArgumentParser
parser = FlexibleArgumentParser()
shapes = probe_options.shapes_of(ServeSubcommand().subparser_init(parser.add_subparsers()))
def seen(written):
    parsed = parser.parse_args(["serve", "model", *options.to_argv(written, shapes)])
    return {name: getattr(parsed, name.replace("-", "_")) for name in written}
json.dump([seen(each) for each in json.load(open("/tmp/written.json"))], open("/tmp/seen.json", "w"))
"""


@pytest.fixture
def release(server):
    return record(server)["current"]["release"]


@pytest.fixture
def module(inventory, tmp_path):
    def run(name, **arguments):
        argv = [BIN / "ansible", "vllm", "-i", inventory, "--become", f"--playbook-dir={CHECKOUT}/playbooks"]
        argv += ["-m", f"modelops.vllm.{name}", "-a", json.dumps(arguments)]
        argv += ["-e", "ansible_python_interpreter=/opt/modelops-vllm/tools/bin/python"]
        done = subprocess.run(
            argv, cwd=tmp_path, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        return json.loads(done.stdout.partition(" => ")[2])

    return run


def test_vllms_own_parser_reads_back_what_was_written(server, release):
    written = []

    # One engine process for all examples, since each would take ten seconds to import it.
    @settings(max_examples=200, database=None)
    @given(OPTIONS)
    def collect(options):
        written.append(options)

    collect()
    put(server, "/tmp/probe.pyz", bundle.pack(probe))
    put(server, "/tmp/written.json", json.dumps(written))
    put(server, "/tmp/parse.py", PARSE)

    seen = shell(server, f"{release['engine']['path']}/bin/python -B /tmp/parse.py >&2; cat /tmp/seen.json")

    assert json.loads(seen) == written


def test_each_check_of_the_model_can_fail_and_remote_code_does_not_run_as_root(server, release, module):
    config = {"architectures": ["NovelForCausalLM"], "model_type": "novel", "auto_map": {"AutoConfig": "novel.Config"}}
    put(server, "/srv/novel/config.json", json.dumps(config))
    put(server, "/srv/novel/novel.py", "import os\nraise RuntimeError(f'ran as {os.getuid()}')\n")
    serve = {"trust-remote-code": True, "tool-call-parser": "minimax-m2", "max-model-length": 8}

    result = module("vllm_model_check", engine=release["engine"]["path"], model="/srv/novel", serve=serve)

    failed = {check["name"]: check["detail"] for check in result["checks"] if check["status"] == "fail"}
    assert set(failed) == {"architecture", "config", "tokenizer", "parsers", "options"}
    assert "ran as 65534" in failed["config"]
    assert "Did you mean 'minimax_m2'" in failed["parsers"]
    assert "Did you mean 'max-model-len'" in failed["options"]


def test_a_value_that_the_engine_refuses_stops_the_pivot_while_the_old_model_serves(server, inventory):
    with Poller(gateway(server), pause=2) as client:
        run = Run("pivot", inventory, model="smollm2-135m", vllm_pivot_extra_serve={"dtype": "float31"}).wait()

    assert run.outcomes == ["failed"], run
    assert "invalid choice: 'float31'" in run.output
    assert client.story == ["smollm2-135m"]


def test_the_python_load_client_measures_and_a_floor_fails(server, release, module):
    where = {"url": gateway(server), "engine": release["engine"]["path"], "tokenizer": release["snapshots"][0]["path"]}

    result = module(
        "vllm_bench", **where, client="python", concurrency=[2], input_len=16, output_len=8, min_tok_s_user=1e6
    )

    assert [(check["name"], check["status"]) for check in result["checks"]] == [
        ("requests", "pass"),
        ("min_tok_s_user", "fail"),
    ]
    assert (result["points"][0]["requests"], result["points"][0]["failed"]) == (4, 0)


def test_misplaced_heads_in_one_layer_pass_fact_and_fail_drift(server, release, module):
    reference = record(server)["current"]["reference"]

    with serving_beside(server, release, damaged_copy(server, release, layer=25)) as url:
        result = module("vllm_smoke", url=url, checks=["fact", "drift"], reference=reference)

    assert [check["status"] for check in result["checks"]] == ["pass", "fail"]
    assert "no rounding noise" in result["msg"]


def test_a_fault_that_only_decoding_has_passes_drift_and_fails_decode(server, release, module):
    reference = record(server)["current"]["reference"]

    with serving_beside(server, release, release["snapshots"][0]["path"], DECODING_FAULT) as url:
        found = [module("vllm_smoke", url=url, checks=[name], reference=reference) for name in ("drift", "decode")]

    assert [each["checks"][0]["status"] for each in found] == ["pass", "fail"]


@pytest.mark.journey
def test_random_weights_start_healthy_fail_the_smoke_gate_and_never_reach_a_client(server, inventory):
    nonsense = {"load-format": "dummy", "served-model-name": "nonsense", "max-model-len": 256}

    with Poller(gateway(server), pause=1) as client:
        run = Run("pivot", inventory, model="smollm2-135m", vllm_pivot_extra_serve=nonsense).wait()

    assert run.status != 0
    assert run.outcomes == ["rolled back"], run
    gates = {gate: {check["status"] for check in checks} for gate, checks in run.hosts[server.name]["gates"].items()}
    assert (gates["start"], gates["restored"]) == ({"pass"}, {"pass"})
    passed = [check["name"] for check in run.hosts[server.name]["gates"]["smoke"] if check["status"] == "pass"]
    assert passed in ([], ["decode"])  # nonsense can agree with itself
    assert run.hosts[server.name]["gates"]["smoke"][-1]["drift"] > 1
    assert client.story == ["smollm2-135m", "service_unavailable 10", "smollm2-135m"]


def test_an_export_brings_the_release_back_after_an_uninstall(server, inventory, tmp_path):
    def state():
        current = record(server)["current"]
        return current["id"], current["build"]

    assert Run("pivot", inventory, model="smollm2-135m").wait().status == 0
    before, file = state(), str(tmp_path / "production.yml")

    runs = [Run("export", inventory, vllm_pivot_export_file=file).wait(), Run("uninstall", inventory).wait()]
    left = shell(server, "ls /opt/modelops-vllm")
    runs.append(Run("pivot", inventory, model=file, vllm_pivot_default_engine="0.0.0").wait())

    assert [run.outcomes for run in runs] == [["exported"], ["uninstalled"], ["switched"]], runs
    assert (left, state()) == ("hub", before)
