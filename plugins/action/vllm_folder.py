"""Follows vllm_folder while it works in the background on the host."""

from __future__ import annotations

from ..plugin_utils._action import LongModule


class ActionModule(LongModule):
    MODULE = "vllm_folder"
