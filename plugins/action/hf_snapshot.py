# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Follows hf_snapshot while it works in the background on the host."""

from __future__ import annotations

from ..plugin_utils._follow import Follower


class ActionModule(Follower):
    MODULE = "modelops.vllm.hf_snapshot"
