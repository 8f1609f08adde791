# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Gives a play its hosts and batches. It is documented in the YAML file of its name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils import _fleet
from ..plugin_utils._rollout import facts, policy
from ..plugin_utils._rollout.run import having, services_in


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Mapping[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        known = variables or {}
        if known.get("hostvars") is None:  # no play has run, as under --list-hosts
            return [{"hosts": _fleet.pattern(known["groups"]), "sizes": []}]
        names = known["groups"].get(_fleet.pattern(known["groups"]), [])
        fleet = {name: attempt for name in names if (attempt := facts.attempt_of(known["hostvars"], name))}
        batches = policy.joint_batches([having(fleet, name) for name in services_in(fleet)], policy.Turn(terms[0]))
        return [{"hosts": [host for batch in batches for host in batch] or "!all", "sizes": list(map(len, batches))}]
