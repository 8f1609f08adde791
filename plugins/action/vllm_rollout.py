# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Takes one step of the rollout on the controller."""

from __future__ import annotations

import contextlib
import getpass
import os
import shlex
import socket
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleConnectionFailure
from ansible.utils.vars import load_extra_vars

from ..module_utils._base import values
from ..module_utils._base.errors import Refusal
from ..plugin_utils._action import Action, Result
from ..plugin_utils._fleet import GROUP
from ..plugin_utils._report import commands
from ..plugin_utils._rollout import facts, outage, steps
from ..plugin_utils._rollout.attempt import Command, Outcome
from ..plugin_utils._rollout.policy import Turn
from ..plugin_utils._rollout.run import Run
from ..plugin_utils._variable_rules import is_unset


class ActionModule(Action):
    OPTIONS = {  # noqa: RUF012
        "step": {"type": "str", "required": True, "choices": list(steps.NAMES)},
        "command": {"type": "str", "choices": [each.value for each in Command]},
        "service": {"type": "str"},
        "given": {"type": "dict", "default": {}},
        "turn": {"type": "str", "default": "batch", "choices": [each.value for each in Turn]},
        "results": {"type": "dict", "default": {}},
        "gates": {"type": "list", "elements": "dict", "default": []},
        "trial": {"type": "dict"},
        "failure": {"type": "dict"},
    }

    def act(self, arguments: dict[str, Any]) -> Result:
        known = self.task_vars
        if arguments["step"] == "observe" and not self._are_later_tasks_run():
            raise Refusal("A run is one piece, so --tags and --skip-tags cannot pick from it.", "Leave them out.")
        self._run = Run(
            host=known["inventory_hostname"],
            arguments=arguments,
            variables=cache(partial(self._variables_of, arguments["given"])),
            call=self._call,
            attempt_of=partial(facts.attempt_of, known["hostvars"]),
            inventory=known["groups"],
            batch=list(known["ansible_play_batch"]),
            play_hosts=list(known["ansible_play_hosts_all"]),
            check_mode=bool(self._task.check_mode),
            owner=f"AWX job {known['awx_job_id']}" if "awx_job_id" in known else "a playbook",
            outside=self._outside,
            extra=self._extra(),
            named=self._named,
            check_names=partial(self.variables.require_known, self._task.get_play().get_roles()),
            say=partial(self.show, kind="note"),
            command_for=self._command_for,
            who=_who(known),
            notify_url=self._notify_url() if arguments["step"] == "report" else "",
            report_file=self.variables.one("vllm_pivot_report_file"),
            scratch=constants.DEFAULT_LOCAL_TMP,
        )
        attempts = steps.take(self._run)
        self.show(self._run.result.get("table", ""), "block", self._run.result.pop("narrow_table", ""))
        self.show(self._run.result.pop("ending", ""), "ending")
        if arguments["step"] == "fail":  # nothing follows it
            return self._run.result
        if self._run.result.get("failed"):
            hosts = {host: facts.set_aside(each, self._run.scratch) for host, each in attempts.items()}
            return {**self._run.result, "hosts": hosts}
        refused = any(it.outcome == Outcome.REFUSED for each in attempts.values() for it in each.all)
        due = {host: [it.service for it in each.all if it.next] for host, each in attempts.items()}
        return {**self._run.result, "hosts": values.to_json(attempts), "due": due, "refused": refused}

    def _variables_of(self, given: Mapping[str, Any], role: str) -> dict[str, Any]:
        """What a calling role gives comes last, out of reach of an empty extra variable."""
        if role == "vllm_service":
            return self.variables.of_switch()
        return {**self.variables.of(role), **(given if role == "vllm_pivot" else {})}

    def _outside(self) -> list[str]:
        """Without a group `vllm`, the fleet is what the play would work on if it had no limit."""
        known = self.task_vars
        if (fleet := known["groups"].get(GROUP)) is None:
            pattern = self._templar.template(self._task.get_play().hosts)
            # Ansible has no public way past a limit.
            found = known["hostvars"]._inventory.get_hosts(pattern, ignore_limits=True, ignore_restrictions=True)
            fleet = [host.name for host in found]
        return [host for host in fleet if host not in known["ansible_play_hosts_all"]]

    def _extra(self) -> dict[str, Any]:
        given = {name: value for name, value in load_extra_vars(self._loader).items() if not is_unset(value)}
        return {**given, "service": self._templar.template(given["service"])} if "service" in given else given

    def _named(self) -> set[str]:
        known = self.task_vars
        in_play, limit = self._templar.template(self._task.get_play().hosts), known.get("ansible_limit") or ""
        # Ansible has no public way to a group's parents.
        return outage.named(known["hostvars"]._inventory, limit, in_play, known["ansible_inventory_sources"])

    def _command_for(self, playbook: str) -> str:
        return shlex.join(commands.launcher(playbook, context.CLIARGS, self.task_vars["ansible_inventory_sources"]))

    def _notify_url(self) -> str:
        with contextlib.suppress(Refusal):  # the table has that refusal
            return str(self.variables.one("vllm_pivot_notify_url"))
        return ""

    def _call(self, module: str, arguments: Mapping[str, Any], patience: float) -> Result:
        """A lost host is a failed step and not an unreachable one, so that the rollback and the report still run."""
        try:
            answer = self.follow(module, arguments, patience)
        except AnsibleConnectionFailure as error:
            return {"failed": True, "is_out_of_reach": True, "msg": f"The host is out of reach: {error.message}"}
        if discovered := answer.get("ansible_facts"):  # the host's Python, which every task would look for again
            self._run.result["ansible_facts"] = discovered
        return answer

    def _are_later_tasks_run(self) -> bool:
        """This task alone has the tag `always`, so that it can tell."""
        twin = self._task.copy()
        twin.tags = []
        return bool(
            twin.evaluate_tags(self.task_vars["ansible_run_tags"], self.task_vars["ansible_skip_tags"], self.task_vars)
        )


def _who(known: Mapping[str, Any]) -> str:
    if "awx_job_id" in known:
        return f"{known.get('awx_user_name', 'a schedule')} (AWX job {known['awx_job_id']})"
    with contextlib.suppress(OSError, KeyError):  # an account without a name, as in a container
        return f"{os.environ.get('SUDO_USER') or getpass.getuser()}@{socket.gethostname()}"
    return f"uid {os.getuid()} on {socket.gethostname()}"
