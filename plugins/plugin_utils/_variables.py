"""Reads the roles' public variables for one host, from the extra variables, the inventory and the roles' defaults."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleValueOmittedError

from ._variable_rules import is_unset, read

# Resolved, since a checkout's playbooks reach the plugins through a link.
COLLECTION = Path(__file__).resolve().parents[2]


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
