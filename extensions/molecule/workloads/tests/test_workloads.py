"""From bare Hub ids, on one port. Each test goes on from the last."""

import json
from pathlib import Path

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import arguments, suite
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import Deployment
from support import manual

from lab.beside import serving_beside
from lab.client import Poller
from lab.drive import GATEWAY_PORT, Run, gateway, put, shell
from lab.hosts import Host
from lab.places import SSH_KEY

HOST, INVENTORY = Host(16), Path(__file__).parents[1] / "inventory"
SERVICES = {
    "default": {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "serve": {"max-model-len": 2048}},
    "embed": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
    "rerank": {"model": "cross-encoder/ms-marco-MiniLM-L6-v2"},
}
CLIENTS = """
import anthropic, json, openai
ours, theirs = openai.OpenAI(base_url=URL + "/v1", api_key="none"), anthropic.Anthropic(base_url=URL, api_key="none")
asked = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "max_tokens": 12}
print(json.dumps([
    ours.chat.completions.create(model="default", temperature=0, **asked).choices[0].message.content,
    len(ours.embeddings.create(model="embed", input="Hello").data[0].embedding),
    theirs.messages.create(model="default", extra_body={"temperature": 0}, **asked).content[0].text,
    [each.id for each in ours.models.list()],
]))
"""


def pivot(**variables):
    done = Run("pivot", INVENTORY, vllm_pivot_services=SERVICES, **variables).wait()
    print(done.output[done.output.rfind("\nhost  ") :].partition("\nok: ")[0])
    assert done.status == 0, done
    return done.hosts[HOST.name]["services"]


def current(service):
    return json.loads(shell(HOST, "cat /var/lib/modelops-vllm/record.json"))["services"][service]["current"]


def statuses(service, url=None):
    deployment = Deployment.from_json(current(service))
    plan = Plan.of({**arguments.against(deployment.release, deployment), "weights": None})
    return {
        each["name"]: each["status"] for each in suite.run(Endpoint(url or deployment.urls[0], service), plan)["checks"]
    }


def test_chat_embeddings_and_reranking_answer_the_official_clients():
    assert [row["outcome"] for row in pivot().values()] == ["switched"] * 3
    assert [current(name)["release"]["workload"] for name in SERVICES] == ["generate", "embed", "score"]

    # vLLM itself depends on both clients.
    put(HOST, "/tmp/clients.py", f"URL = {gateway(HOST)!r}\n{CLIENTS}")
    said = shell(HOST, f"{current('default')['release']['engine']['path']}/bin/python -B /tmp/clients.py")
    chat, size, message, names = json.loads(said)
    assert ("Paris" in chat, size, "Paris" in message) == (True, 384, True)
    assert {*SERVICES, *(each["model"] for each in SERVICES.values())} <= set(names)


def test_the_embedder_moves_while_a_chat_client_loses_no_request():
    with Poller(gateway(HOST), pause=1) as client:
        (row,) = pivot(service="embed", model="sentence-transformers/all-MiniLM-L12-v2").values()
    assert (row["outcome"], client.story) == ("switched", ["smollm2-135m-instruct"])
    assert [each["status"] for each in row["gates"]["model"] if each["name"] == "vectors"] == ["warn"]


@pytest.mark.parametrize(
    ("service", "model", "workload", "check"),
    [
        ("embed", None, "embed", "related"),
        ("rerank", None, "score", "order"),
        ("speech", "openai/whisper-tiny", "transcribe", "words"),
        ("base", "openai-community/gpt2", "complete", "continuation"),
    ],
)
def test_healthy_weights_pass_twenty_times_and_random_ones_fail(service, model, workload, check):
    if model:
        pivot(service=service, model=model)
    release = current(service)["release"]
    assert release["workload"] == workload
    assert [set(statuses(service).values()) for _ in range(20)] == [{"pass"}] * 20

    with serving_beside(HOST, release, release["snapshots"][0]["path"], "--load-format=dummy") as url:
        found = statuses(service, url)
    assert (found[check], found["drift"]) == ("fail", "fail")
    assert Run("remove", INVENTORY, service=service).wait().outcomes == ["removed"]


def test_the_guide(tmp_path):
    names = {"gpu1.example.com:8000": f"{HOST.address}:{GATEWAY_PORT}", "gpu1.example.com": HOST.name}
    names["{model: minimax-m2.5, layout: tp4}"] = json.dumps(SERVICES["default"])
    operator, guide = manual.Operator(tmp_path, HOST), manual.sections("services.md", names)
    operator.types(manual.sections("first-pivot.md", {})["Install"])
    own = yaml.safe_load((INVENTORY / "group_vars/vllm.yml").read_text())
    own["ansible_ssh_private_key_file"] = str(SSH_KEY)
    (operator.folder / "inventory/fleet/lab.yml").write_text(yaml.safe_dump({"vllm": {"hosts": {HOST.name: own}}}))

    operator.types(guide["Declare the services"])
    chat, embedded, ranked = map(json.loads, operator.types(guide["Ask them"]).splitlines())
    assert "Paris" in chat["choices"][0]["message"]["content"]
    assert (len(embedded["data"][0]["embedding"]), ranked["results"][0]["index"]) == (384, 1)
    assert "Rebuild every index" in operator.types(guide["Change one"])
    operator.types(guide["Remove one"])
    assert (current("embed")["release"]["name"], current("rerank")) == ("all-minilm-l12-v2", None)
