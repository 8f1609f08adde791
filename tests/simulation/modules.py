"""What the collection's modules and the gateway's role do on a simulated host, and the connection to it."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from ansible_collections.modelops.vllm.plugins.module_utils._agent import agent_units, observe, requests
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._base.checks import failure_message
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._base.events import Cursor
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.reference import EDITION
from ansible_collections.modelops.vllm.plugins.module_utils._host import haproxy, lease, paths

CHECKOUT = Path(__file__).resolve().parents[2]
GATEWAY_UNIT = re.sub(r"{{.*?}}", "", (CHECKOUT / "roles/vllm_gateway/templates/vllm-gateway.service.j2").read_text())
PROGRAM = b"today's agent"
RECONNECT_EVERY = 2


def vllm_host_info(machine, given, _cursor, _token):
    found = replace(
        observe.look(machine.store, observe.Question(**given)),
        gpus=machine.host.cards.survey(),
        system={"id": "debian", "version": "12", "family": "debian"},
        machine="x86_64",
        interfaces={"eth0": [machine.address]},
    )
    return values.to_json(found)


def vllm_switch(machine, given, cursor, _token):
    return requests.answer(machine.host, given, Cursor(**cursor))


def vllm_agent(machine, given, _cursor, token):
    if not given:
        return {"changed": agent_units.replace_program(machine.store, PROGRAM, token)}
    changed, _diffs = agent_units.ensure(machine.store, PROGRAM, b"guard", **given, token=token, dry_run=False)
    return {"changed": changed}


def vllm_gateway(machine, given, _cursor, _token):
    host = machine.host
    if not host.disk.exists(paths.GATEWAY_SETTINGS):
        host.disk.write(
            paths.GATEWAY_SETTINGS,
            "frontend clients\n    bind {}:{}\n# proc.drained names.map /gateway/ready\n".format(*machine.public),
        )
    if host.disk.write(paths.UNITS / haproxy.UNIT, GATEWAY_UNIT):
        host.systemd.systemctl("daemon-reload")
    if not (given["awaits_port"] or host.starts_at_boot(haproxy.UNIT)):
        host.systemd.systemctl("enable", haproxy.UNIT)
    if not (given["awaits_port"] or host.systemd.is_active(haproxy.UNIT)):
        host.systemd.systemctl("start", haproxy.UNIT)
    return {}


def vllm_smoke(machine, given, _cursor, _token):
    if "url" in given:  # a release with an outdated reference is scored anew
        return {"checks": [machine.gates.judge(given["url"])], "reference": {"texts": EDITION}}
    return machine.gates.smoke(given["urls"], {})


def vllm_sandbox_check(_machine, _given, _cursor, _token):
    return {}


MODULES = {
    each.__name__: each
    for each in (vllm_host_info, vllm_switch, vllm_agent, vllm_gateway, vllm_smoke, vllm_sandbox_check)
}


def call(machine, token, module, arguments, patience=0):
    """Repeats the call until its work has ended, as the action plugins do."""
    kernel, cursor = machine.kernel, {"ticket": "simulated"}
    deadline = kernel.now + patience
    while True:
        machine.world.before_effect(machine, f"call {module} {arguments.get('step', '')}".strip())
        answers = []
        if machine.is_up:
            work = partial(MODULES[module], machine, arguments, cursor, token)
            process = machine.start(module, partial(_execute, machine, token, work, answers))
            kernel.until(lambda process=process: not process.is_alive)
        if answers:
            if not (cursor := answers[0].get("cursor")):
                return answers[0]
            deadline = kernel.now + patience
        elif kernel.now >= deadline:
            return {"failed": True, "is_out_of_reach": True, "msg": "The host is out of reach."}
        else:
            kernel.sleep(RECONNECT_EVERY)


def _execute(machine, token, work, answers):
    def keep_lease():
        while True:
            machine.kernel.sleep(lease.RENEW_EVERY)
            machine.host.lease.renew(token)

    if token:
        machine.host.lease.renew(token)
        machine.kernel.spawn(machine.kernel.current, keep_lease)
    try:
        answer = json.loads(json.dumps(work()))
    except (Refusal, OSError) as error:
        answer = {"failed": True, "msg": str(error)}
    if message := failure_message(answer.get("checks", [])):
        answer.update(failed=True, msg=message)
    answers.append(answer)
