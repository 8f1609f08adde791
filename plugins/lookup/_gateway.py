# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Judges the gateway's settings. It is documented in the YAML file of its name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase
from ansible.utils.vars import load_extra_vars

from ..module_utils._base.errors import Refusal
from ..plugin_utils._gateway import frontend, protection, teams
from ..plugin_utils._variable_rules import is_unset


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Mapping[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        (settings,) = terms
        refusals = protection.lacking(settings)
        if "has" in kwargs:
            given = [name for name, value in load_extra_vars(self._loader).items() if not is_unset(value)]
            refusals += protection.lost(kwargs["has"], settings, given)
        try:
            found = frontend.of(settings)
        except Refusal as refusal:
            found, refusals = {}, [*refusals, str(refusal)]
        keys = teams.keys_file(teams.read(settings["api_keys"])) if found else ""
        return [{"refusal": " ".join(dict.fromkeys(refusals)), "hashes": keys, **found}]
