# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Follows hf_snapshot while it works in the background on the host."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import LongModule, Result


class ActionModule(LongModule):
    MODULE = "hf_snapshot"

    def act(self, arguments: dict[str, Any]) -> Result:
        return super().act({"readers": [self.variables.one("vllm_host_user")], **arguments})
