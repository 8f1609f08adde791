"""The action behind modules that work in the background: it shows their progress, and reconnects."""

from __future__ import annotations

import os
import time
import uuid
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

RECONNECT_SECONDS = 600


class Follower(ActionBase):
    MODULE: ClassVar[str]
    _supports_async = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        try:
            if self._task.async_val or self._task.check_mode:
                wrap = bool(self._task.async_val)
                return dict(self._execute_module(self.MODULE, task_vars=task_vars, wrap_async=wrap))
            return self._follow(task_vars)
        finally:
            if not self._task.async_val:
                self._remove_tmp_path(self._connection._shell.tmpdir)

    def _follow(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        arguments = {**self._task.args, "ticket": uuid.uuid4().hex}
        playbook = os.getppid()
        # A host that was never reached is not waited for. One that a role has surveyed has been.
        patience = float(task_vars.get("vllm_service_pivot", {}).get("reconnect_timeout", RECONNECT_SECONDS))
        deadline = time.monotonic() + (patience if "vllm_host_state" in task_vars else 0)
        # Ansible's workers outlive a killed playbook. One that kept asking would keep the host locked.
        while os.getppid() == playbook:
            try:
                result = dict(self._execute_module(self.MODULE, dict(arguments), task_vars=task_vars))
            except AnsibleConnectionFailure:
                if time.monotonic() >= deadline:
                    raise
                self._show(task_vars, "out of reach; trying again")
                time.sleep(2)
                continue
            if not result.get("running"):
                return result
            deadline = time.monotonic() + patience
            self._show(task_vars, result["progress"])
        return {"failed": True, "msg": "The playbook is gone."}

    def _show(self, task_vars: dict[str, Any], line: str) -> None:
        if line and not self._task.no_log:
            Display().display(f"  [{task_vars['inventory_hostname']}] {line}")
