# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The collection's filters. Each is documented in the YAML file of its name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..module_utils._checks import Check, check
from ..module_utils._diagnose.reader import diagnose
from ..module_utils._release import smoke
from ..plugin_utils import _fleet, _groups, _protection, _workflow
from ..plugin_utils._recipe import to_profile
from ..plugin_utils._rollout import first_to_switch, restored_outcome, rollback_targets, status_row, troubled
from ..plugin_utils._scrape import targets
from ..plugin_utils._settle import settled
from ..plugin_utils._sweep.points import matched_pairs, pareto


def checks(result: Mapping[str, Any]) -> list[Check]:
    if "results" in result:
        return [each for item in result["results"] for each in checks(item)]
    if result.get("checks"):
        return list(result["checks"])
    if result.get("failed") or result.get("unreachable"):
        return [check("task", "fail", str(result.get("msg", "The task failed.")))]
    return []


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "diagnose": diagnose,
            "matched_pairs": matched_pairs,
            "pareto": pareto,
            "recipe_to_profile": to_profile,
            "_agreed_row": _groups.agreed,
            "_declared_places": _groups.declared,
            "_recorded_places": _groups.recorded,
            "_shared_requests": _groups.shared,
            "_worker_row": _groups.worker_row,
            "_checks": checks,
            "_fleet": _fleet.pattern,
            "_lost_protection": _protection.lost,
            "_restored_outcome": restored_outcome,
            "_rollback_targets": rollback_targets,
            "_scrape_targets": targets,
            "_smoke_arguments": smoke.arguments_in_fleet,
            "_settled": settled,
            "_status_row": status_row,
            "_troubled": troubled,
            "_first_to_switch": first_to_switch,
            "_workflow_as_resolved": _workflow.as_resolved,
            "_workflow_resolved": _workflow.resolved,
            "_workflow_staged": _workflow.staged,
            "_workflow_undoing": _workflow.undoing,
        }
