# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Follows a job of vllm_release on the host: shows its progress, and reconnects when the connection is lost."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

JOB_STATES = ("started", "committed", "restored")


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        arguments = dict(self._task.args)
        playbook = os.getppid()
        # Ansible's workers outlive a killed playbook. One that kept asking would keep the host from reverting.
        while os.getppid() == playbook:
            result = self._ask(arguments, task_vars)
            progress = result.pop("progress", [])
            for line in progress:
                Display().display(f"  [{task_vars['inventory_hostname']}] {line}")
            if not result.get("running"):
                return result
            seen = arguments.get("seen", 0) + len(progress)
            arguments = {"state": arguments["state"], "pivot": arguments["pivot"], "seen": seen}
            arguments.update({"after": result["after"]} if "after" in result else {})
        return {"failed": True, "msg": "The playbook is gone."}

    def _ask(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        """A lost host is a failed task, not an unreachable one, so that the rollback and the report still run."""
        # The module has not checked its arguments yet.
        is_job = arguments.get("state") in JOB_STATES and isinstance(arguments.get("pivot"), Mapping)
        patience = float(arguments["pivot"].get("reconnect_timeout") or 600) if is_job else 0
        deadline = time.monotonic() + patience
        while True:
            try:
                return dict(self._execute_module("modelops.vllm.vllm_release", arguments, task_vars=task_vars))
            except AnsibleConnectionFailure as error:
                if time.monotonic() >= deadline:
                    return {"failed": True, "msg": f"The host is out of reach: {error.message}"}
                Display().display(f"  [{task_vars['inventory_hostname']}] out of reach; trying again")
                time.sleep(2)
