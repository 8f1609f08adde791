"""Works out on the controller what the module vllm_router is to write."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.vars import load_extra_vars

from ..module_utils._base import values
from ..module_utils._base.errors import Refusal
from ..module_utils._host import certificate
from ..module_utils._router.backends import Member
from ..plugin_utils._action import Action, Result
from ..plugin_utils._fleet import GROUP
from ..plugin_utils._gateway import protection, router
from ..plugin_utils._rollout import facts
from ..plugin_utils._rollout.attempt import Outcome
from ..plugin_utils._variable_rules import is_unset
from ..plugin_utils._variables import Variables

MAY_SWITCH = (Outcome.STAGED, Outcome.SWITCHING, Outcome.LOST)


class ActionModule(Action):
    OPTIONS = {  # noqa: RUF012
        "state": {"type": "str", "choices": ["present", "refreshed", "absent", "seen"], "default": "present"},
        "answers": {"type": "dict", "default": {}},
    }

    def act(self, arguments: dict[str, Any]) -> Result:
        state, name = arguments["state"], str(self._task.delegate_to or self.task_vars["inventory_hostname"])
        if state in ("absent", "seen"):
            return self.follow("vllm_router", {"state": state})
        if state == "present":
            return self._bring_into_line(name, arguments["answers"], must_exist=False)
        # The hosts check keys too, and a router finds them by polling, so a pivot need not stop for one.
        try:
            result = self._bring_into_line(name, arguments["answers"], must_exist=True)
        except (Refusal, AnsibleConnectionFailure) as error:
            result = {"failed": True, "msg": str(error)}
        if result.get("failed"):
            return {"warnings": [f"The router {name} is not in line. {result['msg']} Then run the router playbook."]}
        return result

    def _bring_into_line(self, name: str, answers: Mapping[str, Any], *, must_exist: bool) -> Result:
        fleet = self.task_vars["groups"].get(GROUP, [])
        settings = router.settings_of(name, self._settings(name), {host: self._settings(host) for host in fleet})
        if (seen := self.follow("vllm_router", {"state": "seen"})).get("failed"):
            return seen
        if must_exist and not seen["is_set_up"]:
            raise Refusal("It has not been set up.")
        given = [each for each, value in load_extra_vars(self._loader).items() if not is_unset(value)]
        if refusals := [*protection.lacking(settings), *protection.lost(seen, settings, given)]:
            raise Refusal(" ".join(refusals))
        members, warnings = self._members(name, answers)
        wanted = {**router.wanted(settings), "members": values.to_json(members), "fleet": fleet}
        wanted["authorities"] = certificate.public_part(Path(settings["trust_file"]).expanduser())
        result = self.follow("vllm_router", {"wanted": wanted, "hashes": router.hashes(settings)})
        states = result.get("hosts", {})
        warnings += [f"For the router {name}, {host} is {it}." for host, it in states.items() if "reach" in it]
        if not must_exist:
            self.show("; ".join(f"{host} is {state}" for host, state in states.items()), "note")
        return {**result, "warnings": warnings}

    def _members(self, name: str, answers: Mapping[str, Any]) -> tuple[dict[str, Member], list[str]]:
        members, warnings, hostvars = {}, [], self.task_vars["hostvars"]
        for host, answer in answers.items():
            attempt = facts.attempt_of(hostvars, host)
            waiting = [it.release for it in attempt.all if it.outcome in MAY_SWITCH] if attempt else []
            staged = {it: each.service for each in waiting if each and not each.is_worker for it in each.names}
            try:
                if "member" not in answer:
                    raise Refusal(f"{host} could not be asked, so it stays as it was.")
                address = str(hostvars[host].get("ansible_host") or host)
                members[host] = router.member(name, host, answer["member"], address, staged)
            except Refusal as refusal:
                warnings.append(f"For the router {name}: {refusal}")
        return members, warnings

    def _settings(self, host: str) -> dict[str, Any]:
        return Variables(self._loader, self._templar, self.task_vars, host).of("vllm_gateway")
