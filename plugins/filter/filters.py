# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The collection's filters. Each is documented in the YAML file of its name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..module_utils._gates.diagnose.reader import diagnose
from ..plugin_utils import _fleet, _scrape
from ..plugin_utils._desired.recipe import to_profile
from ..plugin_utils._sweep.points import matched_pairs, pareto


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "diagnose": diagnose,
            "matched_pairs": matched_pairs,
            "pareto": pareto,
            "recipe_to_profile": to_profile,
            "_fleet": _fleet.pattern,
            "_scrape_targets": _scrape.files,
        }
