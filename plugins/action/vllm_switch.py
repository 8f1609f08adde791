# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Gives vllm_switch the variables of the role vllm_service."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import Action, Result


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        return self.follow(
            "vllm_switch", {**arguments, "settings": {**self.variables.of_switch(), **arguments.get("settings", {})}}
        )
