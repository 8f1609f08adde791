"""A team's own weights, adapter and chat template, on real vLLM. Each test goes on from the one before."""

import os
import shlex
from pathlib import Path

import pytest

from lab.client import session
from lab.drive import Run, gateway, record, shell
from lab.hosts import Host

HOST, INVENTORY = Host(17), Path(__file__).parents[1] / "inventory"
INDEXES = shlex.join(f"{name}={os.environ[name]}" for name in ("UV_DEFAULT_INDEX", "https_proxy") if name in os.environ)
PROFILE = """
path: /srv/models/support-v7
adapters:
  pirate:
    path: /srv/adapters/{adapter}
    smoke:
      custom:
        - name: manner
          request: {{messages: [{{role: user, content: Hello}}], max_tokens: 8}}
          assert: contains(choices[0].message.content, 'Arr')
files: [templates/chat.jinja]
serve: {{chat-template: templates/chat.jinja, max-model-len: 1024}}
"""
TEMPLATE = (
    "<|im_start|>system\n{system}<|im_end|>\n"
    "{{% for each in messages %}}<|im_start|>{{{{ each.role }}}}\n{{{{ each.content }}}}<|im_end|>\n{{% endfor %}}"
    "<|im_start|>assistant\n"
)
# A new LoRA is zero on one side, so the first save changes nothing.
TRAIN = """
import peft, torch, transformers
torch.manual_seed(0)
folder = "/srv/models/support-v7"
tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
base = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
model = peft.get_peft_model(base, peft.LoraConfig(r=4, lora_alpha=16, target_modules=["q_proj", "v_proj", "down_proj"]))
model.save_pretrained("/srv/adapters/zeroed")
prompt = "<|im_start|>system\\nYou are Ada.<|im_end|>\\n<|im_start|>user\\nHello<|im_end|>\\n<|im_start|>assistant\\n"
ids = tokenizer(prompt + "Arr, matey!<|im_end|>", return_tensors="pt").input_ids
labels = ids.clone()
labels[:, : len(tokenizer(prompt).input_ids)] = -100
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
for _step in range(12):
    model(ids, labels=labels).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
model.save_pretrained("/srv/adapters/pirate")
"""


@pytest.fixture(scope="module")
def pivot(tmp_path_factory):
    staged = Run("stage", INVENTORY, model="smollm2-135m").wait()
    assert staged.status == 0, staged
    shell(
        HOST,
        f"""
        rm -rf /srv/models /srv/peft; mkdir /srv/models
        cp -rL /opt/modelops-vllm/hub/models--*/snapshots/* /srv/models/support-v7
        python=$(echo /opt/modelops-vllm/engines/*/bin/python)
        UV_SYSTEM_CERTS=1 {INDEXES} /opt/modelops-vllm/tools/bin/uv pip install --quiet --python $python \
            --no-deps --target /srv/peft peft accelerate
        PYTHONPATH=/srv/peft $python -B - <<'END'\n{TRAIN}\nEND
        chmod -R a+rX /srv/models /srv/adapters
    """,
    )
    folder = tmp_path_factory.mktemp("profile")
    (folder / "templates").mkdir()

    def run(adapter="pirate", system="You are Ada."):
        (folder / "support.yml").write_text(PROFILE.format(adapter=adapter))
        (folder / "templates/chat.jinja").write_text(TEMPLATE.format(system=system))
        return Run("pivot", INVENTORY, model=str(folder / "support.yml")).wait()

    return run


def says(question, model="support"):
    request = {"model": model, "messages": [{"role": "user", "content": question}], "temperature": 0, "max_tokens": 16}
    reply = session().post(f"{gateway(HOST)}/v1/chat/completions", json=request, timeout=120).json()
    assert reply["model"] == model, reply
    return reply["choices"][0]["message"]["content"]


def test_a_folder_is_served_and_an_adapter_answers_under_its_own_name(pivot):
    run = pivot()
    assert run.outcomes == ["switched"], run
    smoke = {each["name"]: each["status"] for each in run.hosts[HOST.name]["gates"]["smoke"]}
    assert (smoke["adapter pirate"], smoke["pirate: manner"]) == ("pass", "pass")
    assert "Arr" in says("Hello", "pirate")
    assert "Arr" not in says("Hello")
    assert {"--enable-lora", "--max-lora-rank=8", "--max-loras=2"} <= set(record(HOST)["current"]["release"]["argv"])
    assert pivot().outcomes == ["unchanged"]


def test_a_zeroed_adapter_fails_its_gate(pivot):
    run = pivot(adapter="zeroed")
    assert run.outcomes == ["rolled back"], run
    assert "pirate changes nothing in the model's scores" in run.output
    assert "Arr" in says("Hello", "pirate")


def test_an_edited_template_changes_the_replies_and_a_rollback_changes_them_back(pivot):
    before = says("What is your name?")
    run = pivot(system="You are Ada. Your name is Grace.")
    assert run.outcomes == ["switched"], run
    assert says("What is your name?") != before
    back = Run("rollback", INVENTORY).wait()
    assert back.outcomes == ["switched"], back
    assert says("What is your name?") == before
