"""Reads the roles' public variables for one host, from the extra variables, the inventory and the roles' defaults."""

from __future__ import annotations

import copy
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleValueOmittedError

from ..module_utils._base.errors import Refusal
from . import _variable_names as names
from ._variable_rules import is_unset, read

# Resolved, since a checkout's playbooks reach the plugins through a link.
COLLECTION = Path(__file__).resolve().parents[2]
ROLES = tuple(
    f"vllm_{name}" for name in ("pivot", "host", "engine", "model", "service", "gateway", "sweep", "monitoring")
)


def role_of(name: str) -> str:
    return "_".join(name.split("_")[:2])


class Variables:
    def __init__(self, loader: Any, templar: Any, variables: Mapping[str, Any], host: str | None = None) -> None:
        self._loader = loader
        self._scope = _scope(variables, host)
        self._templar = templar.copy_with_new_env(available_variables=self._scope)

    def of(self, role: str) -> dict[str, Any]:
        """All of a role's, without their prefix."""
        return {
            name.removeprefix(f"{role}_"): self._value(name, default) for name, default in self._defaults(role).items()
        }

    def of_switch(self) -> dict[str, Any]:
        """Those that the module vllm_switch takes."""
        defaults = {name: it for name, it in self._defaults("vllm_service").items() if name != "vllm_service_release"}
        own = {name.removeprefix("vllm_service_"): self._value(name, default) for name, default in defaults.items()}
        return {**own, "waive": self.one("vllm_pivot_waive")}

    def one(self, name: str) -> Any:
        return self._value(name, self._defaults(role_of(name))[name])

    def require_known(self, roles: Iterable[Any]) -> None:
        """Refuses a name that a rollout would ignore. One that any of the play's `roles` has is theirs."""
        extra = self._scope["hostvars"]._variable_manager.extra_vars
        for name in self._unknown(self._scope):
            if advice := (names.on_command_line if name in extra else names.anywhere)(name, self._known):
                theirs = (
                    role.get_default_vars() | role.get_vars(include_params=False, only_exports=True) for role in roles
                )
                if not any(name in each for each in theirs):
                    self._refuse_unless_used(name, advice)

    def require_no_slip(self) -> None:
        """For a role by itself, which cannot tell whose the play's other variables are."""
        hostvars, host = self._scope.get("hostvars"), self._scope.get("inventory_hostname")
        for name in self._unknown(hostvars.raw_get(host) if hostvars is not None and host else {}):
            if advice := names.anywhere(name, self._known):
                self._refuse_unless_used(name, advice)

    @cached_property
    def _known(self) -> list[str]:
        return [name for role in ROLES for name in self._defaults(role)]

    def _unknown(self, given: Iterable[str]) -> list[str]:
        return sorted({*given} - {*self._known, *names.SHORT, *names.OURS_BESIDES})

    def _refuse_unless_used(self, name: str, advice: str) -> None:
        """It is the operator's own if another variable, a hook or their playbook uses it."""
        hooks = [Path(self.one(f"vllm_pivot_{when}_switch")) for when in ("before", "after")]
        playbooks = [
            path for path in map(Path, context.CLIARGS.get("args", ())) if COLLECTION not in path.resolve().parents
        ]
        files = [path.read_text(errors="replace") for path in (*hooks, *playbooks) if path.is_file()]
        values = (
            repr(self._scope[each]) for each in self._scope if each not in ("vars", "hostvars") and "__" not in each
        )
        templates = [found for text in (*values, *files) for found in re.findall(r"\{[{%].*?[}%]\}|when:.*", text)]
        if not any(re.search(rf"(?<![\w.]){re.escape(name)}\b", text) for text in templates):
            raise Refusal(f"The variable {name} would be ignored.", advice)

    def _defaults(self, role: str) -> Mapping[str, Any]:
        path = COLLECTION / "roles" / role / "defaults/main.yml"
        found: Mapping[str, Any] = self._loader.load_from_file(str(path), unsafe=True, trusted_as_template=True)
        return found

    def _value(self, name: str, default: Any) -> Any:
        given = self._template(self._scope.get(name))
        if isinstance(default, str):
            given, default = self._template(default) if is_unset(given) else given, ""
        return read(name, given, default)

    def _template(self, value: Any) -> Any:
        try:
            # Most values are plain, and this runs for nearly every task.
            return value if not value or isinstance(value, (int, float)) else self._templar.template(value)
        except AnsibleValueOmittedError:
            return None


def _scope(variables: Mapping[str, Any], host: str | None) -> Mapping[str, Any]:
    """An empty extra variable is unset, so it must not hide the inventory's.

    Ansible has no public way to look beneath one, so this asks a copy of its variable manager that has none.
    """
    hostvars, name = variables.get("hostvars"), host or variables.get("inventory_hostname")
    if hostvars is None or not name:
        return variables
    own = hostvars.raw_get(host) if host else variables
    manager = copy.copy(hostvars._variable_manager)
    empty = [key for key, value in manager.extra_vars.items() if is_unset(value)]
    if not empty:
        return own
    manager._extra_vars = {}
    beneath = manager.get_vars(host=hostvars._inventory.get_host(name), include_hostvars=False)
    return ChainMap({key: beneath[key] for key in empty if key in beneath}, own)  # type: ignore[arg-type]
