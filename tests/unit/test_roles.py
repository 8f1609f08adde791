"""A role's private variables are its own. Another role may only set one as the input of a call."""

import re

import pytest
import yaml
from support import CHECKOUT

ROLES = sorted(role.name for role in (CHECKOUT / "roles").iterdir())
PRIVATE = re.compile(rf"\b__({'|'.join(ROLES)})(?![a-z])\w*")
CALLS = ("ansible.builtin.import_role", "ansible.builtin.include_role")


def trespasses(node, own, callees=()):
    """The other roles' private names in a file's content, but for the inputs that a task or a block gives a callee."""
    if isinstance(node, list):
        return [name for each in node for name in trespasses(each, own)]
    if not isinstance(node, dict):
        return [found[0] for found in PRIVATE.finditer(str(node)) if found[1] not in (own, *callees)]
    rest, called = dict(node), called_by(node)
    inputs, loop = rest.pop("vars", {}), dict(rest.pop("loop_control", {}))
    names = [*inputs, loop.pop("loop_var", "")]
    read = [*rest, *rest.values(), *inputs.values(), *loop.values()]
    return trespasses(" ".join(names), own, called) + trespasses(read, own)


def called_by(task):
    direct = [task[call]["name"].removeprefix("modelops.vllm.") for call in CALLS if call in task]
    inner = task["block"] if isinstance(task.get("block"), list) else []  # the module blockinfile has a text
    return direct + [role for each in inner for role in called_by(each)]


@pytest.mark.parametrize("role", ROLES)
def test_no_role_reads_another_roles_private_variable(role):
    files = [path for path in (CHECKOUT / "roles" / role).rglob("*") if path.suffix in (".yml", ".j2")]
    contents = {path: yaml.safe_load(path.read_text()) if path.suffix == ".yml" else path.read_text() for path in files}
    assert f"__{role}" in str(contents)
    assert [(path.name, name) for path, content in contents.items() for name in trespasses(content, role)] == []


@pytest.mark.parametrize(
    ("task", "found"),
    [
        ({CALLS[0]: {"name": "modelops.vllm.vllm_model"}, "vars": {"__vllm_model_x": "{{ __vllm_sweep_y }}"}}, []),
        ({CALLS[0]: {"name": "modelops.vllm.vllm_host"}, "vars": {"__vllm_model_x": 1}}, ["__vllm_model_x"]),
        ({CALLS[0]: {"name": "modelops.vllm.vllm_host"}, "vars": {"y": "{{ __vllm_host_x }}"}}, ["__vllm_host_x"]),
        ({"block": [{"when": ["__vllm_pivot.next"]}]}, ["__vllm_pivot"]),
        ({"ansible.builtin.set_fact": {"__vllm_host_x": 1}}, ["__vllm_host_x"]),
    ],
)
def test_the_search_tells_an_input_from_a_read(task, found):
    assert trespasses([task], "vllm_sweep") == found
