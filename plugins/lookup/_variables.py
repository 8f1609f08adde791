# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the roles' public variables. It is documented in the YAML file of its name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import Refusal
from ..plugin_utils._variables import Variables, role_of


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Mapping[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        known = Variables(self._loader, self._templar, variables or {}, next(iter(kwargs.get("hosts", [])), None))
        try:
            # A rollout has checked the names when it began.
            if "__vllm_pivot" not in (variables or {}) and any(term == role_of(term) for term in terms):
                known.require_no_slip()
            return [known.of(term) if term == role_of(term) else known.one(term) for term in terms]
        except Refusal as refusal:
            raise AnsibleError(str(refusal)) from None
