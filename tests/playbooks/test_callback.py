"""The callback under real Ansible, on runs that need no host."""

import json
import os
import pty
import subprocess
import sys

import pytest
from support import CHECKOUT, serving

from lab.drive import BIN, environment


def output(*arguments, columns=None, **variables):
    """From the checkout, with its own ansible.cfg. With `columns`, on a terminal."""
    env = {name: value for name, value in environment().items() if name != "ANSIBLE_NOCOLOR"} | variables
    env["ANSIBLE_PYTHON_INTERPRETER"] = sys.executable
    how = {"cwd": CHECKOUT, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    command = [BIN / "ansible-playbook", "-i", "localhost,", "-c", "local", *arguments]
    if not columns:
        return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=False, **how).stdout
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, env={**env, "COLUMNS": str(columns), "TERM": "xterm"}, stdout=theirs, **how):
        os.close(theirs)
        pieces = []
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):
            pieces.extend(iter(lambda: terminal.read(4096), b""))
    return b"".join(pieces).decode()


@pytest.fixture
def plan():
    with serving(lambda _request: (404, b"")) as hub:
        yield ["playbooks/plan.yml", "-e", f"model=minimax-m2.5 hardware=8x-b300 vllm_model_endpoint={hub}"]


def test_a_refusal_ends_with_its_cause_and_what_to_do(plan):
    lines = output(*plan, "-e", "layout=tp").splitlines()
    assert len(lines) < 12
    assert "'tp' is not a layout" in lines[-3]
    assert (lines[-2][:5], lines[-1][:12]) == ("Next:", "FAILED after")


@pytest.mark.system
def test_verbose_output_is_ansibles_own_and_still_has_the_table(plan):
    quiet, verbose = output(*plan), output(*plan, "-v")
    assert ("TASK [" in quiet, "PLAY RECAP" in quiet, "\n  fit         ok" in f"\n{quiet}") == (False, False, True)
    assert ("TASK [" in verbose, "PLAY RECAP" in verbose, "\nlayout " in verbose) == (True, True, True)


@pytest.mark.system
def test_a_narrow_terminal_with_and_without_colour(plan):
    coloured, plain = output(*plan, columns=60), output(*plan, columns=60, NO_COLOR="1")
    assert ("\x1b[0;32m" in coloured, "\x1b[0" in plain) == (True, False)
    assert max(map(len, plain.replace("\x1b[K", "").splitlines())) <= 60
    assert "localhost  pass  planned" in plain


@pytest.mark.system
def test_the_operators_own_tasks_look_as_ever_and_no_log_holds(tmp_path):
    ours = {"name": "modelops.vllm.vllm_gateway", "tasks_from": "preflight"}
    tasks = [
        {"name": "Mine", "copy": {"content": "new\n", "dest": str(tmp_path / "x")}},
        {"block": [{"import_role": ours, "no_log": True}], "rescue": [{"import_role": ours}]},
    ]
    (tmp_path / "site.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))

    said = output(tmp_path / "site.yml", "--diff", "-e", "vllm_gateway_bind=0.0.0.0")

    assert all(each in said for each in ("TASK [Mine]", "+new", "PLAY RECAP")), said
    hidden, shown = (line for line in said.splitlines() if "FAILED in" in line)
    assert ("no_log" in hidden, "vllm_gateway_api_key" in hidden, "vllm_gateway_api_key" in shown) == (
        True,
        False,
        True,
    )
