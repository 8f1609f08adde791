# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Follows vllm_quality while it works in the background on the host."""

from __future__ import annotations

from ..plugin_utils._action import LongModule


class ActionModule(LongModule):
    MODULE = "vllm_quality"
