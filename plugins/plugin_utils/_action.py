"""The base of the action plugins: it checks arguments, reports refusals, and follows long work on a host."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._base.errors import Refusal
from ..module_utils._base.events import CURSOR, GATES, Event
from ._report import channel
from ._variables import Variables

Result = dict[str, Any]

RECONNECT_EVERY = 2


class Action(ActionBase):
    # The arguments of an action that runs on the controller. None leaves them to its module.
    OPTIONS: ClassVar[dict[str, Any] | None] = None

    def act(self, arguments: dict[str, Any]) -> Result:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        arguments = self.validate_argument_spec(self.OPTIONS)[1] if self.OPTIONS else dict(self._task.args)
        try:
            return {"changed": False, **self.act(arguments)}
        except Refusal as refusal:
            return {"failed": True, "msg": str(refusal)}
        except OSError as error:
            return {"failed": True, "msg": str(Refusal.from_os_error(error))}
        finally:
            if not self._task.async_val:
                self._remove_tmp_path(self._connection._shell.tmpdir)

    @cached_property
    def variables(self) -> Variables:
        return Variables(self._loader, self._templar, self.task_vars)

    def follow(
        self, module: str, arguments: Mapping[str, Any], patience: float = 0, *, was_reached: bool = True
    ) -> Result:
        """Calls a module until its work has ended, and shows the events on the way.

        A lost connection is tried again for `patience` seconds, if the host has been reached before.
        """
        playbook, cursor = os.getppid(), {"ticket": uuid.uuid4().hex}
        deadline = time.monotonic() + (patience if was_reached else 0)
        # Ansible's workers outlive a killed playbook. One that kept asking would keep the host from reverting.
        while os.getppid() == playbook:
            try:
                result = self._execute_module(
                    f"modelops.vllm.{module}", {**arguments, CURSOR: cursor}, task_vars=self.task_vars
                )
            except AnsibleConnectionFailure:
                if time.monotonic() >= deadline:
                    raise
                self.show("out of reach; trying again")
                time.sleep(RECONNECT_EVERY)
                continue
            for event in map(Event.from_json, result.pop("events", [])):
                if not channel.is_heard():
                    self.show(f"{event.seconds:4.0f} s  {event.text}")
                elif event.phase in GATES:
                    self.show(event.phase.value, "phase")
                else:
                    self.show(event.text)
            if not (cursor := result.get("cursor")):
                return dict(result)
            deadline = time.monotonic() + patience
        return {"failed": True, "msg": "The playbook is gone."}

    def show(self, line: str, kind: channel.Kind = "progress", narrow: str = "") -> None:
        """Through the collection's callback if that is in use, and otherwise as plain output."""
        host = self.task_vars["inventory_hostname"]
        if not line or self._task.no_log:
            return
        if channel.is_heard():
            channel.send(channel.Message(kind, host, line, narrow))
        else:
            Display().display(f"  [{host}] {line}" if kind in ("progress", "note") else f"\n{line}\n")


class LongModule(Action):
    """For a module that works in the background on its host."""

    MODULE: ClassVar[str]
    _supports_async = True

    def act(self, arguments: dict[str, Any]) -> Result:
        if self._task.async_val:
            return dict(
                self._execute_module(
                    f"modelops.vllm.{self.MODULE}", arguments, task_vars=self.task_vars, wrap_async=True
                )
            )
        # A host that was never reached is not waited for. One that a role has looked at has been.
        patience = self.variables.one("vllm_service_reconnect_timeout")
        return self.follow(self.MODULE, arguments, patience, was_reached=bool(self.task_vars.get("vllm_host_state")))
