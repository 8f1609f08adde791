# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the roles' public variables. It is documented in the YAML file of its name."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError, AnsibleValueOmittedError
from ansible.plugins.lookup import LookupBase

from ..module_utils._errors import Refusal
from ..plugin_utils import _variables

# Resolved, since a checkout's playbooks reach the plugins through a link.
ROLES = Path(__file__).resolve().parents[2] / "roles"


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Mapping[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        scope = _scope(variables or {}, next(iter(kwargs.get("hosts", [])), None))
        try:
            return [self._read(term, scope) for term in terms]
        except Refusal as refusal:
            raise AnsibleError(str(refusal)) from None

    def _read(self, term: str, scope: Mapping[str, Any]) -> Any:
        role = "_".join(term.split("_")[:2])
        defaults = self._loader.load_from_file(
            str(ROLES / role / "defaults/main.yml"), unsafe=True, trusted_as_template=True
        )
        templar = self._templar.copy_with_new_env(available_variables=scope)

        def template(value: Any) -> Any:
            try:
                # Most values are plain, and this runs for nearly every task.
                return value if not value or isinstance(value, (int, float)) else templar.template(value)
            except AnsibleValueOmittedError:
                return None

        def value(name: str) -> Any:
            given, default = template(scope.get(name)), defaults[name]
            if isinstance(default, str):
                given, default = template(default) if _variables.is_unset(given) else given, ""
            return _variables.read(name, given, default)

        return value(term) if term != role else {name.removeprefix(f"{role}_"): value(name) for name in defaults}


def _scope(variables: Mapping[str, Any], host: str | None) -> Mapping[str, Any]:
    """An empty extra variable is unset, so it must not hide the inventory's.

    Ansible has no public way to look beneath one, so this asks a copy of its variable manager that has none.
    """
    hostvars, name = variables.get("hostvars"), host or variables.get("inventory_hostname")
    if hostvars is None or not name:
        return variables
    own = hostvars.raw_get(host) if host else variables
    manager = copy.copy(hostvars._variable_manager)
    empty = [key for key, value in manager.extra_vars.items() if _variables.is_unset(value)]
    if not empty:
        return own
    manager._extra_vars = {}
    beneath = manager.get_vars(host=hostvars._inventory.get_host(name), include_hostvars=False)
    return ChainMap({key: beneath[key] for key in empty if key in beneath}, own)  # type: ignore[arg-type]
