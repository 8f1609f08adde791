"""What real systemd makes of the units, and what keeps a committed release alive."""

import base64
import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import systemd
from ansible_collections.modelops.vllm.plugins.module_utils._service import unit_text
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.client import ask, session
from lab.drive import gateway, record, shell, wait_for
from lab.hosts import Host

TRAPS = [
    "%h",
    "%%",
    "$HOME",
    "${HOME}",
    "$$",
    '"',
    "'",
    "\\",
    "\\n",
    "\\x41",
    ";",
    " ",
    "\n",
    "\t",
    "#",
    "-",
    "{{ x }}",
    "\uffff",
]
TEXT = st.lists(
    st.sampled_from(TRAPS) | st.text(st.characters(codec="utf-8", exclude_characters="\0")), max_size=4
).map("".join)
ECHO = "import json, os, sys; json.dump([sys.argv[1:], dict(os.environ)], open('/run/echo.json', 'w'))"


@settings(max_examples=15, deadline=None, database=None)
@given(st.lists(TEXT, min_size=20, max_size=40))
@pytest.mark.journey
def test_any_text_reaches_the_process_as_written_through_real_systemd(texts):
    arguments = [*TRAPS, "", *texts]
    # systemd itself drops a variable that holds one of Unicode's non-characters; profiles refuse those.
    variables = {f"V{n}": text for n, text in enumerate(arguments) if systemd.fits_environment(text)}
    text = f"[Service]\nType=oneshot\n{unit_text.environment_lines(variables)}\n"
    text += f"ExecStart=/usr/bin/python3 -X utf8{unit_text.argument_lines(['-c', ECHO, *arguments])}\n"
    write = f"base64 -d <<< {base64.b64encode(text.encode()).decode()} > /run/systemd/system/echo.service"

    argv, environment = json.loads(
        shell(Host(21), f"{write}; systemctl daemon-reload; systemctl start echo; cat /run/echo.json")
    )

    assert argv == arguments
    assert {name: environment.get(name) for name in variables} == variables


def test_an_engine_that_exits_with_status_0_is_restarted_without_the_shared_memory_that_it_left(fleet):
    host = fleet.hosts[0]
    shell(host, "install --owner=vllm /dev/null /dev/shm/psm_left")
    fleet.set_fault(host, "blue", "dies-when-asked")
    wait_for(lambda: ask(gateway(host)).status == 503)
    fleet.set_fault(host, "blue", "none")

    wait_for(lambda: ask(gateway(host)).source == "blue")

    name = record(host)["current"]["replicas"][0]["unit"]
    assert shell(host, f"systemctl show --value -p NRestarts {name}") == "1"
    assert "psm_left" not in shell(host, "ls /dev/shm")


def test_the_watchdog_restarts_an_engine_that_hangs_behind_a_green_health(fleet):
    host = fleet.hosts[0]
    name = record(host)["current"]["replicas"][0]["unit"]
    patrol = "/opt/modelops-vllm/tools/bin/python /var/lib/modelops-vllm/agent.pyz watchdog 2"
    invocation = f"systemctl show --value -p InvocationID {name}"
    before = shell(host, invocation)
    shell(host, "systemctl start vllm-watchdog.service; systemctl is-active vllm-watchdog.timer")
    assert shell(host, f"{patrol}; sleep 2; {patrol}; {invocation}") == before

    fleet.set_fault(host, "blue", "freeze")
    assert session().get(f"{gateway(host)}/health", timeout=5).status_code == 200
    said = shell(host, f"sleep 1; {patrol}; {patrol}")
    fleet.set_fault(host, "blue", "none")

    assert "Restarting it" in said
    wait_for(lambda: shell(host, invocation) != before and ask(gateway(host)).source == "blue")
