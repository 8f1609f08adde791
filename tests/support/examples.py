"""The documentation's examples, as playbooks. In one, `# => JSON` says what a debug task prints."""

import ast
import json
import re
from dataclasses import dataclass

import yaml

from support import CHECKOUT

# Their examples need a host that serves, and run in the scenario vllm_pivot. All others run in tests/playbooks.
NEED_A_HOST = (
    "vllm_agent",
    "vllm_bench",
    "vllm_engine",
    "vllm_host_info",
    "vllm_model_check",
    "vllm_prune",
    "vllm_usage_info",
    "vllm_rollout",
    "vllm_switch",
)
ANSIBLES_OWN = {"changed", "failed", "diff", "msg", "warnings", "deprecations", "ansible_facts", "ansible_parsed"}
ANSIBLES_OWN |= {"uid", "gid", "owner", "group", "mode", "state", "size"}  # added wherever a result has a `path`


@dataclass(frozen=True)
class Page:
    name: str
    documentation: dict
    examples: str
    returns: dict

    @property
    def action(self):
        return f"modelops.vllm.{self.name}"


def _module(path):
    found = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign)]
    text = {node.targets[0].id: node.value.value for node in found if isinstance(node.value, ast.Constant)}
    return Page(
        path.stem, yaml.safe_load(text["DOCUMENTATION"]), text["EXAMPLES"], yaml.safe_load(text["RETURN"]) or {}
    )


def _filter(path):
    page = yaml.safe_load(path.read_text())
    return Page(path.stem, page["DOCUMENTATION"], page["EXAMPLES"], page["RETURN"])


MODULES = [_module(path) for path in sorted(CHECKOUT.glob("plugins/modules/*.py"))]
FILTERS = [_filter(path) for path in sorted(CHECKOUT.glob("plugins/filter/*.yml"))]
LOOKUPS = [_filter(path) for path in sorted(CHECKOUT.glob("plugins/lookup/*.yml"))]


def _play(page, replacements, **keywords):
    """The page's tasks, with its made-up places replaced, and one more that keeps their results."""
    text = page.examples
    for old, new in replacements.items():
        text = text.replace(old, str(new))
    tasks = [{"register": f"result_{number}", **task} for number, task in enumerate(yaml.safe_load(text))]
    results = ", ".join(task["register"] for task in tasks)
    save = {
        "ansible.builtin.set_fact": {
            "kept": f"{{{{ kept | default({{}}) | combine({{'{page.name}': [{results}]}}) }}}}"
        }
    }
    # A failure is left for the page's own test, so that the later pages still run.
    guarded = {"block": [*tasks, save], "rescue": [{"ansible.builtin.debug": {"msg": f"{page.name} failed"}}]}
    return {"name": page.name, "gather_facts": False, "tasks": [guarded], **keywords}


def write_playbook(pages, folder, replacements, **keywords):
    """A play for each page. The last one saves all results in the folder."""
    content = {"content": "{{ kept | default({}) | to_json }}", "dest": f"{folder}/results.json"}
    save = {"ansible.builtin.copy": content, "delegate_to": "localhost"}
    last = {"hosts": keywords["hosts"], "gather_facts": False, "tasks": [save]}
    (folder / "examples.yml").write_text(json.dumps([*(_play(page, replacements, **keywords) for page in pages), last]))
    return folder / "examples.yml"


def check(page, folder, run):
    assert run.status == 0, run
    saved = json.loads((folder / "results.json").read_text())
    assert page.name in saved, run.output.partition(f"PLAY [{page.name}]")[2].partition("PLAY ")[0] or run
    done = list(zip(yaml.safe_load(page.examples), saved[page.name]))
    promised = [json.loads(text) for text in re.findall(r"# => (.*)", page.examples)]
    assert [result["msg"] for task, result in done if "ansible.builtin.debug" in task] == promised
    if page not in MODULES:
        assert promised, "it shows no result"
        assert page.action in page.examples
    else:
        own = [result for task, result in done if page.action in task]
        assert own, "no example uses it"
        assert {key for result in own for key in result} - ANSIBLES_OWN - set(page.returns) == set(), "not documented"
